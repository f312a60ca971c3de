// Runs spherical k-means in which every cluster gets the same total weight, so that no expert is short of data.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/random.h"

namespace lullwork::clustering {

struct Points {
  int64_t dimensions = 0;
  // The shape is (points, dimensions). Each row has length 1 or 0.
  std::vector<float> directions;
  std::vector<int64_t> weights;
};

// Assigns points to clusters, batch after batch. No cluster is ever more than one point's weight from its even share.
class BalancedAssigner {
 public:
  BalancedAssigner(int64_t clusters, int64_t dimensions) : loads_(clusters), sums_(clusters * dimensions) {}

  // Both functions return each point's cluster. `centres` has the shape (clusters, dimensions).
  std::vector<int64_t> assign(const Points& points, const std::vector<float>& centres);
  std::vector<int64_t> assign_at_random(const Points& points, Random& random);

  // These describe all points assigned so far: each cluster's centre, and the mean cosine between a point and its
  // centre.
  std::vector<float> centres() const;
  double mean_cosine() const;

 private:
  // `affinity` has the shape (points, clusters), and is positive.
  std::vector<int64_t> assign_by(const Points& points, const std::vector<double>& affinity);

  std::vector<int64_t> loads_;
  std::vector<double> sums_;
};

// Returns centres of the shape (clusters, dimensions). `progress` receives the fraction that is done, and may throw.
std::vector<float> balanced_centres(const Points& points, int64_t clusters, Random& random,
                                    const std::function<void(double done)>& progress);

}  // namespace lullwork::clustering
