// A ChainReducer applies one event to a method that trains one model through a chain of updates. It aggregates results,
// publishes updates and rolls back. A subclass hands out the work, and says when there are enough results to aggregate.
#pragma once

#include "core/methods/chain/measurements.h"
#include "core/methods/chain/round_metrics.h"
#include "core/methods/chain/state.h"
#include "core/methods/chain/update_trial.h"
#include "core/methods/common/round_history.h"
#include "core/methods/common/schedule.h"
#include "core/methods/common/transition.h"

namespace lullwork {

class ChainReducer {
 public:
  ChainReducer(const MethodConfig& config, const StoredChain& stored, double now);
  // The parts of a reducer refer to each other.
  ChainReducer(const ChainReducer&) = delete;
  ChainReducer& operator=(const ChainReducer&) = delete;
  virtual ~ChainReducer() = default;

  Decision reduce(const Event& event);

 protected:
  virtual void hand_out(const WorkWanted& wanted) = 0;
  virtual void hand_out_after_last_round(const WorkWanted& wanted);
  virtual void take_result(const ResultArrived& result) = 0;
  virtual void take_judgement(const ResultJudged& /*judged*/) {}
  // Returns true if the job was one that the subclass queued for itself.
  virtual bool take_own_job(const OwnerJobDone& /*done*/) { return false; }
  virtual void pass_time() {}
  // By default, the owner's trainer measures the loss and writes a sample. The last sample ends the project.
  virtual void measure_head() { measurements_.queue_for_head(); }
  // Forgets the unit and its result, so that its rows are handed out again.
  virtual void requeue(int64_t unit) = 0;
  // This is called at the start and after a rollback. By default it is also called after each update.
  virtual void open_round() = 0;
  virtual void continue_after(const PendingUpdate& /*published*/) { open_round(); }
  virtual void on_extension() {}
  // Calls aggregate() if the round has enough results. It is never called while an update is pending.
  virtual void close_round_if_ready() = 0;
  // Returns the subclass's own state, which comes back through StoredChain::work_as().
  virtual Json work_state() const = 0;

  virtual Job aggregation_job(const HeldResults& results) const;
  virtual int64_t round_steps() const { return schedule_for(chain_.target_tokens).steps_in(chain_.head.round); }
  // Returns the steps that are done once the open round is published with this many tokens in all.
  virtual int64_t steps_done_at(int64_t /*tokens*/) const { return chain_.head.steps_done + round_steps(); }
  virtual int64_t expected_rounds() const;
  // Returns true if the results are deltas, each of which can be tried on held-out rows.
  virtual bool results_are_deltas() const { return true; }
  // Returns how many of the latest rounds have weights that a unit may still need.
  virtual int64_t rounds_in_use() const { return 1; }

  Schedule schedule_for(int64_t tokens) const;
  bool all_rounds_done() const { return chain_.all_rounds_done(config_); }
  // Returns the owner's optimiser step for gradients of these rows that are packed at this many bits.
  StepJob step_job(const HeldResults& gradients, Rows rows, int64_t bits) const;
  // Calls close_round_if_ready(), unless an update is pending or all rounds are done.
  void check_round();
  void aggregate();
  void report_progress(bool finished);

  const MethodConfig& config_;
  Transition transition_;
  ChainState chain_;

 private:
  void on(const Started& started);
  void on(const TimePassed& passed);
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result) { take_result(result); }
  void on(const UnitLost& lost) { requeue(lost.unit); }
  void on(const ResultJudged& judged) { take_judgement(judged); }
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RolledBack& rollback);
  void on(const BlobLost& lost);
  void on(const RoundRestarted& restart);
  void on(const DroppedJobDone& dropped);
  void on(const QuotaExceeded& exceeded);

  bool tries_updates() const { return config_.tries_updates && results_are_deltas(); }
  void record_head_loss(const OwnerJobDone& done);
  void end_early_if_stalled();
  void advance_pending(PendingUpdate& update, const JobTag& tag, const OwnerJobDone& done);
  void record_aggregation(PendingUpdate& update, const OwnerJobDone& done);
  void publish_or_aggregate_again(const PendingUpdate& update);
  void discard_pending();
  void publish(const PendingUpdate& update);
  void announce_head(const NamedBlobs& updates);

  RoundHistory<RestorePoint> history_;
  ChainMeasurements measurements_{transition_, chain_};
  UpdateTrial trial_{transition_, chain_};
};

}  // namespace lullwork
