#include "core/corpus/clustering/balanced_clusters.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace lullwork::clustering {
namespace {

template <class Number>
using Table = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The lower, the nearer the prices come to those of the best even assignment, and the more passes they need.
constexpr double softness = 0.03;
constexpr int pricing_passes = 40;
constexpr int most_passes = 20;

template <class Number>
Eigen::Map<const Table<Number>> as_table(const std::vector<Number>& values, int64_t columns) {
  return {values.data(), std::ssize(values) / columns, columns};
}

int64_t total_of(const std::vector<int64_t>& weights) { return std::reduce(weights.begin(), weights.end()); }

// k-means++: each next centre is a point far from those so far.
std::vector<float> spread_centres(const Points& points, int64_t clusters, Random& random) {
  const auto all = as_table(points.directions, points.dimensions);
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

// Sinkhorn's iteration finds a price for each cluster at which none is sought more than the others.
std::vector<int64_t> Dealer::deal(const Points& points, const std::vector<float>& centres) {
  const Table<float> cosines =
      as_table(points.directions, points.dimensions) * as_table(centres, points.dimensions).transpose();
  std::vector<double> values(cosines.size());
  Eigen::Map<Table<double>> liking(values.data(), cosines.rows(), cosines.cols());
  liking = (cosines.cast<double>() / softness).array().exp();
  const Eigen::VectorXd weights = as_table(points.weights, 1).cast<double>();
  Eigen::VectorXd discounts = Eigen::VectorXd::Ones(liking.cols());
  for (int pass = 0; pass < pricing_passes; ++pass) {
    const Eigen::VectorXd bids = weights.cwiseQuotient(liking * discounts);
    discounts = (liking.transpose() * bids).cwiseInverse();
    discounts /= discounts.maxCoeff();
  }
  liking.array().rowwise() *= discounts.transpose().array();
  return deal_by(points, values);
}

std::vector<int64_t> Dealer::deal_at_random(const Points& points, Random& random) {
  std::vector<double> liking(points.weights.size() * loads_.size());
  for (double& value : liking) value = 1 + random.uniform();
  return deal_by(points, liking);
}

std::vector<int64_t> Dealer::deal_by(const Points& points, const std::vector<double>& liking) {
  const int64_t clusters = std::ssize(loads_);
  const auto table = as_table(liking, clusters);
  const int64_t share = (total_of(loads_) + total_of(points.weights) + clusters - 1) / clusters;
  // Those that care most choose first.
  const Eigen::VectorXd keenness = table.rowwise().maxCoeff().cwiseQuotient(table.rowwise().sum());
  std::vector<int64_t> order(table.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t point) { return keenness[point]; });

  std::vector<int64_t> dealt(order.size());
  for (const int64_t point : order) {
    const int64_t weight = points.weights[point];
    const auto rank = [&](int64_t cluster) {
      return std::tuple(loads_[cluster] + weight <= share, loads_[cluster] < share, table(point, cluster));
    };
    int64_t& best = dealt[point];
    for (int64_t cluster = 1; cluster < clusters; ++cluster) best = rank(cluster) > rank(best) ? cluster : best;
    loads_[best] += weight;
    for (int64_t at = 0; at < points.dimensions; ++at)
      sums_[(best * points.dimensions) + at] +=
          static_cast<double>(weight) * points.directions[(point * points.dimensions) + at];
  }
  return dealt;
}

std::vector<float> Dealer::centres() const {
  Table<float> all = as_table(sums_, std::ssize(sums_) / std::ssize(loads_)).cast<float>();
  // This leaves zeros as they are.
  for (auto centre : all.rowwise()) centre.normalize();
  return {all.data(), all.data() + all.size()};
}

double Dealer::closeness() const {
  return as_table(sums_, std::ssize(sums_) / std::ssize(loads_)).rowwise().norm().sum() /
         static_cast<double>(total_of(loads_));
}

std::vector<float> balanced_centres(const Points& points, int64_t clusters, Random& random,
                                    const std::function<void(double done)>& progress) {
  // With many clusters, one start's good and bad luck even out.
  const int starts = clusters <= 32 ? 4 : 1;
  std::vector<float> best;
  double best_closeness = -1;
  for (int start = 0; start < starts; ++start) {
    std::vector<float> centres = spread_centres(points, clusters, random);
    double closeness = -1;
    for (int pass = 0; pass < most_passes; ++pass) {
      progress(static_cast<double>((start * most_passes) + pass) / (starts * most_passes));
      Dealer dealer(clusters, points.dimensions);
      dealer.deal(points, centres);
      if (dealer.closeness() < closeness + 1e-4) break;
      closeness = dealer.closeness();
      centres = dealer.centres();
    }
    if (closeness <= best_closeness) continue;
    best_closeness = closeness;
    best = std::move(centres);
  }
  return best;
}

}  // namespace lullwork::clustering
