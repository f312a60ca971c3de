// An ExpertDispatcher decides which expert a device trains, and for how many steps.
#pragma once

#include "core/methods/experts/chains.h"

namespace lullwork {

class ExpertDispatcher {
 public:
  ExpertDispatcher(Transition& transition, ExpertsState& state, ExpertChains& chains)
      : config_(transition.config), transition_(transition), state_(state), chains_(chains) {}

  void hand_out(const WorkWanted& wanted);

 private:
  // Returns an empty string if the device need not wait.
  std::string reason_to_wait(const WorkWanted& wanted) const;
  // Both return null if there is no such expert.
  Expert* free_expert(const WorkWanted& wanted);
  Expert* take_back_overdue_expert(const WorkWanted& wanted);
  void offer(Expert& expert, const WorkWanted& wanted, int64_t max_steps);

  const MethodConfig& config_;
  Transition& transition_;
  ExpertsState& state_;
  ExpertChains& chains_;
};

}  // namespace lullwork
