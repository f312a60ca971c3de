// Applies one event to a project of the method `grpo`. Devices generate without a barrier. As soon as enough rollouts
// have their rewards, the next device that asks trains on them instead, which balances the two kinds of work.
#pragma once

#include "core/methods/chain/reducer.h"
#include "core/methods/grpo/learning_curve.h"
#include "core/methods/rollouts/rollout_tracker.h"

namespace lullwork {

// Returns the kept round with the highest held-out accuracy, if any has been measured.
std::optional<RolloutPoint> most_accurate_round(const ChainState& chain);

class GrpoReducer : public ChainReducer, private RolloutConsumer {
 public:
  GrpoReducer(const MethodConfig& config, const StoredChain& stored, double now, const GrpoOptions& options);

 private:
  // Says how long the units of the open round should take.
  struct Pace {
    double unit_seconds = 0;
    double mean_speed = 0;
  };

  Json work_state() const override;
  int64_t rounds_in_use() const override { return options_.staleness + 1; }
  int64_t steps_done_at(int64_t tokens) const override { return tokens / config_.step_tokens(); }
  int64_t expected_rounds() const override;

  void hand_out(const WorkWanted& wanted) override;
  void hand_out_after_last_round(const WorkWanted& wanted) override { hand_out(wanted); }
  void take_result(const ResultArrived& result) override;
  void take_judgement(const ResultJudged& judged) override;
  bool take_own_job(const OwnerJobDone& done) override;
  void pass_time() override;
  void requeue(int64_t unit) override;
  void open_round() override;
  void continue_after(const PendingUpdate& published) override;
  void on_extension() override { work_.finished = false; }
  void close_round_if_ready() override;
  void measure_head() override;

  std::optional<ModelRef> model_in_round(int64_t round) const override;
  void on_rollouts(int64_t unit, const GradedUnit& graded) override;
  void on_lost(const RolloutAssignment& assignment) override;

  void choose_unit(const WorkWanted& wanted);
  Pace size_round(const WorkWanted& wanted);
  bool offer_test(const WorkWanted& wanted, const Pace& pace);
  bool may_learn(const WorkWanted& wanted, const Pace& pace) const;
  bool offer_learning(const WorkWanted& wanted, const Pace& pace);
  void offer_batches(const WorkWanted& wanted, const std::vector<int64_t>& units, Learner learner);
  bool needs_rollouts() const;

  // Sums up what the open round's learners account for.
  RolloutTally assigned() const;
  bool fills_round(const RolloutTally& tally) const;
  void drop_batch(int64_t unit);
  void take_back_overdue_learners();
  int64_t test_prompts() const { return std::min(config_.recipe.sample_rows, row_count(config_.held_out)); }
  void record_accuracy(const AccuracyTest& test);
  void pause(const Stall& stall);

  GrpoOptions options_;
  GrpoWork work_;
  RolloutTracker tracker_;
};

}  // namespace lullwork
