// ExpertRounds counts the rounds of `experts`. It has the routed experts measured after each, and keeps the best one.
#pragma once

#include "core/methods/common/round_history.h"
#include "core/methods/common/transition.h"
#include "core/methods/experts/state.h"

namespace lullwork {

class ExpertRounds {
 public:
  ExpertRounds(Transition& transition, ExpertsState& state, const Mixing& mixing);

  RoundHistory<SavedRound>& history() { return history_; }

  // Call this after each update. It ends the round if the experts have advanced far enough.
  void advance();
  // Saves the experts as the current round, and queues their measurement.
  void save_and_measure();
  // Takes the output of any job that this class has queued.
  void record_job(const JobTag& tag, const OwnerJobDone& done);
  void report_progress(bool finished);

 private:
  int64_t total_rounds() const { return ((state_.target_steps - 1) / config_.recipe.steps) + 1; }
  bool is_in_use(const Hash& weights) const;
  int64_t tokens_in(const SavedRound& round) const;
  ModelRef routed_model(const SavedRound& round) const;
  void record_curve_point(const JobTag& tag, double loss);

  const MethodConfig& config_;
  Transition& transition_;
  ExpertsState& state_;
  Mixing mixing_;
  RoundHistory<SavedRound> history_;
};

}  // namespace lullwork
