// One event's effect on the state of `average`. average.cpp hands out a round, and folding.cpp ends it.
#pragma once

#include "core/methods/average/cutting.h"
#include "core/methods/average/state.h"
#include "core/methods/method.h"
#include "core/methods/schedule.h"

namespace lullwork {

class AverageTurn {
 public:
  AverageTurn(const Plan& plan, AverageState state, double now) : plan_(plan), state_(std::move(state)), now_(now) {}

  void on(const Started& started);
  void on(const TimePassed& passed);
  void on(const WorkWanted& wanted);
  void on(const ResultArrived& result);
  void on(const UnitLost& lost);
  void on(const OwnerJobDone& done);
  void on(const Extended& extension);
  void on(const RolledBack& rollback);
  void on(const ShortOfRoom& shortage);
  Decision finish();

 private:
  Schedule schedule_for(int64_t tokens) const;
  Schedule round_schedule() const { return schedule_for(state_.round_target_tokens); }
  int64_t round_steps() const { return round_schedule().steps_in(state_.head.round); }
  int64_t tokens_per_lane() const { return round_steps() * plan_.model.context; }
  bool all_rounds_done() const { return round_steps() == 0; }
  int64_t lanes_of(int64_t unit) const;
  void report_progress(bool finished);

  void lay_out_round();
  void begin_round();
  CutRequest cut_request(const WorkWanted& wanted, int64_t open_rows) const;
  int64_t room_for(const WorkWanted& wanted) const;
  void offer(const WorkWanted& wanted, int64_t rows);
  void extend_deadline();
  void reopen_lanes(int64_t unit);
  void withdraw_unfinished_units();
  void reopen_overdue_rows(const WorkWanted& wanted);

  EvaluateJob evaluation(const std::string& weights, int64_t rows) const;
  void queue_measurements();
  void close_round_if_ready();
  std::map<int64_t, HeldDelta> deltas_to_fold() const;
  void note_fold(Candidate& candidate, const NamedBlobs& blobs);
  void judge_candidate(Candidate& candidate, double loss);
  void note_single_loss(Candidate& candidate, int64_t unit, double loss);
  void publish_or_fold_again(const Candidate& candidate);
  void discard_candidate();
  void publish(const Candidate& candidate);
  void retire_unless_needed(const RestorePoint& point);
  void publish_loss(const OwnerJobDone& done);
  void publish_sample(const std::vector<uint32_t>& ids);

  static constexpr const char* line_name = "main";

  const Plan& plan_;
  AverageState state_;
  double now_;
  Decision decision_;
};

}  // namespace lullwork
