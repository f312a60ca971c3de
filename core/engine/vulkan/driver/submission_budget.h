// SubmissionBudget decides how much work goes into one submission. Windows resets a GPU that takes 2 s over one, and
// the desktop stutters long before that, so each submission should take less than a frame.
#pragma once

#include <algorithm>

namespace lullwork::vulkan {

class SubmissionBudget {
 public:
  static constexpr double target_seconds = 0.01;

  // Returns the most that a submission may cost, in the unit of Grid::cost.
  double cost() const { return cost_; }

  // The budget shrinks at once after a slow submission, and grows gradually after fast ones.
  void record(double cost, double seconds) {
    // A short submission of little work says more about the driver than about the GPU.
    if (cost < cost_ / 4 && seconds < target_seconds) return;
    const double fitting = cost * target_seconds / std::max(seconds, 1e-6);
    cost_ = std::max(min_cost, std::min(fitting, 1.25 * cost_));
  }

 private:
  static constexpr double min_cost = 2e7;
  // The initial budget suits an integrated GPU.
  double cost_ = 2e9;
};

}  // namespace lullwork::vulkan
