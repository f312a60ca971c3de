// One event's effect on a method that trains one model in a chain of updates. This part folds, tries, publishes,
// measures and rolls back. A subclass hands out the work, and says when there is enough to fold.
#pragma once

#include "core/methods/chain/state.h"
#include "core/methods/common/schedule.h"

namespace lullwork {

class ChainReducer {
 public:
  ChainReducer(const MethodConfig& plan, const StoredChain& stored, double now)
      : plan_(plan), chain_(stored.chain), now_(now) {}
  virtual ~ChainReducer() = default;

  Decision take(const Event& event);

 protected:
  // A sample and a measurement would take longer than a round of one step.
  static constexpr int64_t steps_between_measurements = 25;

  virtual void hand_out(const WorkWanted& wanted) = 0;
  virtual void take_result(const ResultArrived& result) = 0;
  virtual void lose(int64_t unit) = 0;
  // At the start, after a rollback, and unless go_on_after() is overridden after each update.
  virtual void lay_out_round() = 0;
  virtual void go_on_after(const Candidate& /*published*/) { lay_out_round(); }
  virtual void note_extension() {}
  // It calls fold() if so. There is no candidate.
  virtual void close_round_if_ready() = 0;
  virtual Json work_state() const = 0;

  virtual Job fold_job(const HeldDeltas& deltas) const;
  virtual int64_t round_steps() const { return schedule_for(chain_.target_tokens).steps_in(chain_.head.round); }
  virtual int64_t steps_done_at(int64_t /*folded_tokens*/) const { return chain_.head.steps_done + round_steps(); }
  virtual int64_t expected_rounds() const;
  // Whether the results are deltas, each of which can be tried on held-out rows.
  virtual bool folds_deltas() const { return true; }
  // The latest rounds whose weights a unit may still need.
  virtual int64_t rounds_in_use() const { return 1; }

  Schedule schedule_for(int64_t tokens) const;
  int64_t step_tokens() const { return plan_.recipe.rows_per_step * plan_.model.context; }
  bool all_rounds_done() const { return chain_.head.steps_done * step_tokens() >= chain_.target_tokens; }
  ModelRef model_at(const RestorePoint& point) const;
  // From its rows and not from its id, by which a volunteer could tell that it holds somebody else's job.
  int64_t seed_at(int64_t first_row) const;
  StepJob step_job(const HeldDeltas& gradients, Rows rows) const;
  void look_at_round();
  void fold();

  static constexpr const char* ending_reason = "All rounds are done, and the final model is being measured.";

  const MethodConfig& plan_;
  ChainState chain_;
  double now_;
  Decision decision_;

 private:
  void on(const Started& started);
  void on(const TimePassed& /*passed*/) { look_at_round(); }
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result) { take_result(result); }
  void on(const UnitLost& lost) { lose(lost.unit); }
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RolledBack& rollback);
  void on(const BlobLost& lost);
  void on(const RoundRestarted& restart);
  void on(const DroppedJobDone& dropped);
  void on(const ShortOfRoom& shortage);

  void report_progress(bool finished);
  void announce_head(const NamedBlobs& updates);
  void retire_unless_needed(const RestorePoint& point);
  void drop_points_if(std::vector<RestorePoint>& points, const std::function<bool(const RestorePoint&)>& unwanted);
  EvaluateJob evaluation(const RestorePoint& point, int64_t rows) const;
  void queue_measurements();
  void queue_last_jobs();
  void publish_loss(const OwnerJobDone& done);
  void publish_sample(const std::vector<uint32_t>& ids);

  // In folding.cpp.
  bool tries_updates() const { return plan_.tries_updates && folds_deltas(); }
  HeldDeltas deltas_to_fold() const;
  void note_candidate_job(Candidate& candidate, const OwnerJobDone& done);
  void judge_candidate(Candidate& candidate, double loss);
  void note_single_loss(Candidate& candidate, int64_t unit, double loss);
  void publish_or_fold_again(const Candidate& candidate);
  void discard_candidate();
  void give_up_diverged_round();
  void publish(const Candidate& candidate);

  static constexpr const char* baseline_tag = "baseline";
};

std::vector<Hash> chain_weights_at(const std::string& state, int64_t round);

template <class Turn>
class ChainMethod : public Method {
 public:
  explicit ChainMethod(MethodConfig plan) : plan_(std::move(plan)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    return Turn(plan_, decode_chain(state), now).take(event);
  }
  std::vector<Hash> weights_at(const std::string& state, int64_t round) const override {
    return chain_weights_at(state, round);
  }
  StateBlobs blobs_in(const std::string& state) const override { return decode_chain(state).chain.blobs(); }

 protected:
  MethodConfig plan_;
};

// The gradients of small batches have little in common.
template <class Turn>
class GradientMethod : public ChainMethod<Turn> {
 public:
  using ChainMethod<Turn>::ChainMethod;
  bool deltas_agree() const override { return false; }
};

}  // namespace lullwork
