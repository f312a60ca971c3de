// k-means by cosine in which every cluster gets the same weight, so that no expert is short of data.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/random.h"

namespace lullwork::clustering {

struct Points {
  int64_t dimensions = 0;
  // (points, D), each of length 1 or 0.
  std::vector<float> directions;
  std::vector<int64_t> weights;
};

// Deals points to clusters, batch after batch. No cluster is ever more than one point's weight from its even share.
class Dealer {
 public:
  Dealer(int64_t clusters, int64_t dimensions) : loads_(clusters), sums_(clusters * dimensions) {}

  // Both return each point's cluster. `centres` is (clusters, D).
  std::vector<int64_t> deal(const Points& points, const std::vector<float>& centres);
  std::vector<int64_t> deal_at_random(const Points& points, Random& random);

  // Of all that was dealt: each cluster's centre, and the mean cosine of the points with theirs.
  std::vector<float> centres() const;
  double closeness() const;

 private:
  // `liking` is (points, clusters), and positive.
  std::vector<int64_t> deal_by(const Points& points, const std::vector<double>& liking);

  std::vector<int64_t> loads_;
  std::vector<double> sums_;
};

// (clusters, D). `progress` gets the share that is done, and may throw.
std::vector<float> balanced_centres(const Points& points, int64_t clusters, Random& random,
                                    const std::function<void(double done)>& progress);

}  // namespace lullwork::clustering
