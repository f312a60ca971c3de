// ExpertChains adds each result to its expert's chain of updates. The delta is aggregated, tried on the cluster's check
// rows and published, and an audit may later undo it.
#pragma once

#include "core/methods/experts/rounds.h"

namespace lullwork {

class ExpertChains {
 public:
  ExpertChains(Transition& transition, ExpertsState& state, ExpertRounds& rounds)
      : config_(transition.config), transition_(transition), state_(state), rounds_(rounds) {}

  void take_result(const ResultArrived& result);
  void lose_unit(int64_t unit);

  // Queues the measurement of the first weights on the expert's check rows.
  void queue_baseline(const Expert& expert);
  void record_baseline(const JobTag& tag, double loss);
  void record_aggregation(const JobTag& tag, const OwnerJobDone& done);
  void record_trial(const JobTag& tag, double loss);

  // Forgets the expert's open unit, and lets go of its blobs.
  void close_unit(Expert& expert);
  void announce_head(const Expert& expert, std::optional<Hash> update = std::nullopt);

 private:
  void take_open_result(Expert& expert, const ResultArrived& result);
  void publish(Expert& expert, double loss, bool is_harmful);
  void undo_if_applied(int64_t unit, const Hash& true_delta);
  void cancel_aggregation(Expert& expert);
  void queue_check(const JobTag& tag, const Expert& expert, const Hash& weights);
  void retire_unless_needed(const Hash& weights) { rounds_.history().retire_unless_needed(weights); }

  const MethodConfig& config_;
  Transition& transition_;
  ExpertsState& state_;
  ExpertRounds& rounds_;
};

}  // namespace lullwork
