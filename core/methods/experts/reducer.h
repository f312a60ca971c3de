// One event's effect on the state of `experts`. experts.cpp hands out units, chains.cpp takes their results in, and
// rounds.cpp measures the rounds, keeps the best one and rolls back.
#pragma once

#include "core/methods/common/measuring.h"
#include "core/methods/experts/state.h"

namespace lullwork {

class ExpertsReducer {
 public:
  ExpertsReducer(const MethodConfig& plan, ExpertsState state, double now)
      : plan_(plan), state_(std::move(state)), now_(now) {}

  void on(const Started& started);
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result);
  void on(const UnitLost& lost);
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const TimePassed& /*passed*/) {}
  void on(const RolledBack& rollback);
  void on(const BlobLost& lost);
  void on(const RoundRestarted& restart);
  void on(const DroppedJobDone& dropped);
  void on(const ShortOfRoom& shortage);
  Decision finish(ExpertsCodec& codec);

 private:
  using Stage = OpenUnit::Stage;

  int64_t count() const { return std::ssize(state_.experts); }
  int64_t index_of(const Expert& expert) const { return &expert - state_.experts.data(); }
  int64_t step_tokens() const { return plan_.recipe.rows_per_step * plan_.model.context; }
  int64_t steps_done() const;
  int64_t rounds() const { return ((state_.target_steps - 1) / plan_.recipe.steps) + 1; }
  bool all_done() const { return steps_done() == count() * state_.target_steps; }
  ModelRef model_with(const Hash& weights) const { return whole_model(plan_.model, weights, plan_.base); }
  void report_progress(bool finished);

  std::string why_wait(const WorkWanted& wanted) const;
  Expert* free_expert(const WorkWanted& wanted);
  Expert* overdue_expert(const WorkWanted& wanted);
  void offer(Expert& expert, const WorkWanted& wanted, int64_t most_steps);

  void take_result(Expert& expert, const ResultArrived& result);
  void judge(Expert& expert, double loss);
  void publish(Expert& expert, double loss, bool forgiven);
  void undo_if_folded(int64_t unit, const Hash& true_delta);
  void call_off_fold(Expert& expert);
  void close_unit(Expert& expert);
  void announce_head(const Expert& expert, std::optional<Hash> update);
  void retire_unless_needed(const Hash& weights);
  void note_fold(const Tag& tag, const OwnerJobDone& done);
  void queue_check(const Tag& tag, const Expert& expert, const Hash& weights);

  SavedRound present_round() const;
  ModelRef routed_model(const SavedRound& round) const;
  int64_t tokens_in(const SavedRound& round) const;
  const SavedRound* best_round() const;
  void drop_rounds_if(std::vector<SavedRound>& rounds, const std::function<bool(const SavedRound&)>& unwanted);
  void drop_undone_rounds();
  void queue_measurements();
  void queue_last_jobs(const SavedRound& best);
  void note_round_job(const Tag& tag, const OwnerJobDone& done);
  void note_measurement(const Tag& tag, double loss);

  static constexpr const char* seed_line = "main";

  const MethodConfig& plan_;
  ExpertsState state_;
  double now_;
  Decision decision_;
};

constexpr const char* baseline_word = "baseline";

}  // namespace lullwork
