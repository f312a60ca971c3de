// An UpdateTrial measures a pending update on held-out rows before it is published. If the update does harm, the trial
// measures each delta alone, and doubts those that are to blame.
#pragma once

#include "core/methods/chain/state.h"
#include "core/methods/common/transition.h"

namespace lullwork {

class UpdateTrial {
 public:
  // This word tags the evaluation of one unit's delta, and the unit's id follows it.
  static constexpr const char* single_delta_tag = "single";

  UpdateTrial(Transition& transition, ChainState& chain) : transition_(transition), chain_(chain) {}

  // Chooses the number of trial rows from the time that a point of the loss curve has taken.
  void choose_rows(double curve_point_seconds, int64_t round_tokens);
  // Queues the measurement of the head's loss on the trial rows.
  void queue_baseline();
  void begin(const PendingUpdate& update);

  // Both return true when the trial is over.
  bool record_trial_loss(PendingUpdate& update, double loss);
  bool record_single_loss(PendingUpdate& update, int64_t unit, double loss);

  // Makes the loss of an update that is being published the baseline of the next trial.
  void advance_baseline(const PendingUpdate& update);

 private:
  EvaluateJob evaluation(const RestorePoint& point, int64_t rows) const;

  Transition& transition_;
  ChainState& chain_;
};

}  // namespace lullwork
