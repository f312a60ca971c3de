#include "core/methods/evolve/cma.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/base/random.h"

namespace lullwork {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// These limits keep a search that has converged from underflowing, and one on a flat landscape from overflowing.
constexpr double min_step = 1e-8;
constexpr double max_step = 100;
constexpr double min_variance = 1e-14;

Eigen::Map<const VectorXd> as_vector(const Genes& genes) { return {genes.data(), std::ssize(genes)}; }
Eigen::Map<VectorXd> as_vector(Genes& genes) { return {genes.data(), std::ssize(genes)}; }

MatrixXd covariance_power(const Cma& cma, double power) {
  const int64_t size = std::ssize(cma.mean);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solved(Eigen::Map<const MatrixXd>(cma.covariance.data(), size, size));
  const VectorXd scales = solved.eigenvalues().array().max(min_variance).pow(power);
  return solved.eigenvectors() * scales.asDiagonal() * solved.eigenvectors().transpose();
}

// Returns the weights of the better half of the candidates, which sum to 1.
VectorXd rank_weights(int64_t population) {
  VectorXd weights(population / 2);
  for (int64_t rank = 0; rank < weights.size(); ++rank)
    weights[rank] = std::log(static_cast<double>(population + 1) / 2) - std::log(static_cast<double>(rank + 1));
  return weights / weights.sum();
}

}  // namespace

Cma fresh_cma(int64_t genes) {
  Cma cma{.mean = Genes(genes),
          .covariance = Genes(genes * genes),
          .covariance_path = Genes(genes),
          .step_path = Genes(genes)};
  for (int64_t i = 0; i < genes; ++i) cma.covariance[(i * genes) + i] = 1;
  return cma;
}

int64_t default_population(int64_t genes) { return 4 + static_cast<int64_t>(3 * std::log(static_cast<double>(genes))); }

std::vector<Genes> draw_candidates(const Cma& cma, int64_t count, uint64_t seed) {
  const MatrixXd root = covariance_power(cma, 0.5);
  Random random(seed);
  std::vector<Genes> candidates(count, cma.mean);
  for (Genes& genes : candidates) {
    VectorXd noise(root.rows());
    for (double& value : noise) value = random.normal();
    as_vector(genes) += cma.step * (root * noise);
  }
  return candidates;
}

void learn_from(Cma& cma, const std::vector<Genes>& ranked) {
  const int64_t size = std::ssize(cma.mean);
  const auto n = static_cast<double>(size);
  const VectorXd weights = rank_weights(std::ssize(ranked));
  const double mu_eff = 1 / weights.squaredNorm();
  const double step_rate = (mu_eff + 2) / (n + mu_eff + 5);
  const double damping = 1 + step_rate + (2 * std::max(0.0, std::sqrt((mu_eff - 1) / (n + 1)) - 1));
  const double path_rate = (4 + (mu_eff / n)) / (n + 4 + (2 * mu_eff / n));
  const double rank_one_rate = 2 / (((n + 1.3) * (n + 1.3)) + mu_eff);
  const double rank_mu_rate =
      std::min(1 - rank_one_rate, 2 * (mu_eff - 2 + (1 / mu_eff)) / (((n + 2) * (n + 2)) + mu_eff));
  // This is the expected norm of a standard normal vector.
  const double expected_norm = std::sqrt(n) * (1 - (1 / (4 * n)) + (1 / (21 * n * n)));

  MatrixXd moves(size, weights.size());
  for (int64_t rank = 0; rank < weights.size(); ++rank)
    moves.col(rank) = (as_vector(ranked[rank]) - as_vector(cma.mean)) / cma.step;
  const VectorXd move = moves * weights;
  as_vector(cma.mean) += cma.step * move;

  Eigen::Map<VectorXd> step_path = as_vector(cma.step_path);
  step_path = ((1 - step_rate) * step_path) +
              (std::sqrt(step_rate * (2 - step_rate) * mu_eff) * (covariance_power(cma, -0.5) * move));
  const double length = step_path.norm() / expected_norm;
  const double grown = std::sqrt(1 - std::pow(1 - step_rate, 2 * static_cast<double>(++cma.generation)));
  // While the step size is far too small, the covariance must not stretch to make up for it.
  const bool stalls = length / grown >= 1.4 + (2 / (n + 1));
  const double path_gain = path_rate * (2 - path_rate);
  Eigen::Map<VectorXd> path = as_vector(cma.covariance_path);
  path = ((1 - path_rate) * path) + ((stalls ? 0 : std::sqrt(path_gain * mu_eff)) * move);

  Eigen::Map<MatrixXd> covariance(cma.covariance.data(), size, size);
  covariance *= 1 - rank_one_rate - rank_mu_rate + (stalls ? rank_one_rate * path_gain : 0);
  covariance +=
      (rank_one_rate * path * path.transpose()) + (rank_mu_rate * moves * weights.asDiagonal() * moves.transpose());
  cma.step = std::clamp(cma.step * std::exp(step_rate / damping * (length - 1)), min_step, max_step);
}

}  // namespace lullwork
