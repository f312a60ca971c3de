#include "core/corpus/clustering/balanced_clusters.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace lullwork::clustering {
namespace {

template <class Number>
using RowMajorMatrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A lower temperature comes closer to the best balanced assignment, but needs more iterations.
constexpr double sinkhorn_temperature = 0.03;
constexpr int sinkhorn_iterations = 40;
constexpr int max_kmeans_passes = 20;

template <class Number>
Eigen::Map<const RowMajorMatrix<Number>> as_matrix(const std::vector<Number>& values, int64_t columns) {
  return {values.data(), std::ssize(values) / columns, columns};
}

int64_t total_weight(const std::vector<int64_t>& weights) { return std::reduce(weights.begin(), weights.end()); }

// Chooses the initial centres by k-means++, which prefers points that are far from the centres so far.
std::vector<float> initial_centres(const Points& points, int64_t clusters, Random& random) {
  const auto all = as_matrix(points.directions, points.dimensions);
  Eigen::ArrayXd distances = Eigen::ArrayXd::Constant(all.rows(), 2);
  std::vector<float> centres;
  for (int64_t cluster = 0; cluster < clusters; ++cluster) {
    double left = random.uniform() * distances.sum();
    int64_t chosen = 0;
    for (; chosen + 1 < all.rows() && left >= distances[chosen]; ++chosen) left -= distances[chosen];
    centres.insert(centres.end(), all.row(chosen).begin(), all.row(chosen).end());
    distances = distances.min((1 - (all * all.row(chosen).transpose()).array().cast<double>()).max(0));
  }
  return centres;
}

}  // namespace

// Sinkhorn's iteration scales each cluster's affinities until all clusters attract the same weight.
std::vector<int64_t> BalancedAssigner::assign(const Points& points, const std::vector<float>& centres) {
  const RowMajorMatrix<float> cosines =
      as_matrix(points.directions, points.dimensions) * as_matrix(centres, points.dimensions).transpose();
  std::vector<double> values(cosines.size());
  Eigen::Map<RowMajorMatrix<double>> affinity(values.data(), cosines.rows(), cosines.cols());
  affinity = (cosines.cast<double>() / sinkhorn_temperature).array().exp();
  const Eigen::VectorXd weights = as_matrix(points.weights, 1).cast<double>();
  Eigen::VectorXd cluster_scales = Eigen::VectorXd::Ones(affinity.cols());
  for (int pass = 0; pass < sinkhorn_iterations; ++pass) {
    const Eigen::VectorXd point_scales = weights.cwiseQuotient(affinity * cluster_scales);
    cluster_scales = (affinity.transpose() * point_scales).cwiseInverse();
    cluster_scales /= cluster_scales.maxCoeff();
  }
  affinity.array().rowwise() *= cluster_scales.transpose().array();
  return assign_by(points, values);
}

std::vector<int64_t> BalancedAssigner::assign_at_random(const Points& points, Random& random) {
  std::vector<double> affinity(points.weights.size() * loads_.size());
  for (double& value : affinity) value = 1 + random.uniform();
  return assign_by(points, affinity);
}

std::vector<int64_t> BalancedAssigner::assign_by(const Points& points, const std::vector<double>& affinity) {
  const int64_t clusters = std::ssize(loads_);
  const auto affinities = as_matrix(affinity, clusters);
  const int64_t share = (total_weight(loads_) + total_weight(points.weights) + clusters - 1) / clusters;
  // The points with the clearest preference choose first.
  const Eigen::VectorXd preference = affinities.rowwise().maxCoeff().cwiseQuotient(affinities.rowwise().sum());
  std::vector<int64_t> order(affinities.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t point) { return preference[point]; });

  std::vector<int64_t> assignments(order.size());
  for (const int64_t point : order) {
    const int64_t weight = points.weights[point];
    const auto rank = [&](int64_t cluster) {
      return std::tuple(loads_[cluster] + weight <= share, loads_[cluster] < share, affinities(point, cluster));
    };
    int64_t& best = assignments[point];
    for (int64_t cluster = 1; cluster < clusters; ++cluster) best = rank(cluster) > rank(best) ? cluster : best;
    loads_[best] += weight;
    for (int64_t i = 0; i < points.dimensions; ++i)
      sums_[(best * points.dimensions) + i] +=
          static_cast<double>(weight) * points.directions[(point * points.dimensions) + i];
  }
  return assignments;
}

std::vector<float> BalancedAssigner::centres() const {
  RowMajorMatrix<float> all = as_matrix(sums_, std::ssize(sums_) / std::ssize(loads_)).cast<float>();
  // Eigen's normalize() leaves a row of zeros as it is.
  for (auto centre : all.rowwise()) centre.normalize();
  return {all.data(), all.data() + all.size()};
}

double BalancedAssigner::mean_cosine() const {
  return as_matrix(sums_, std::ssize(sums_) / std::ssize(loads_)).rowwise().norm().sum() /
         static_cast<double>(total_weight(loads_));
}

std::vector<float> balanced_centres(const Points& points, int64_t clusters, Random& random,
                                    const std::function<void(double done)>& progress) {
  // One start is enough for many clusters, because lucky and unlucky initial centres even out.
  const int starts = clusters <= 32 ? 4 : 1;
  std::vector<float> best;
  double best_mean_cosine = -1;
  for (int start = 0; start < starts; ++start) {
    std::vector<float> centres = initial_centres(points, clusters, random);
    double mean_cosine = -1;
    for (int pass = 0; pass < max_kmeans_passes; ++pass) {
      progress(static_cast<double>((start * max_kmeans_passes) + pass) / (starts * max_kmeans_passes));
      BalancedAssigner assigner(clusters, points.dimensions);
      assigner.assign(points, centres);
      if (assigner.mean_cosine() < mean_cosine + 1e-4) break;
      mean_cosine = assigner.mean_cosine();
      centres = assigner.centres();
    }
    if (mean_cosine <= best_mean_cosine) continue;
    best_mean_cosine = mean_cosine;
    best = std::move(centres);
  }
  return best;
}

}  // namespace lullwork::clustering
