// Rounds that end at a barrier. Each is a fixed number of lanes, which are cut among whoever is online.
#pragma once

#include <set>

#include "core/methods/average/cutting.h"
#include "core/methods/chain/reducer.h"

namespace lullwork {

struct OpenRound {
  static constexpr int64_t open_lane = 0;

  // The target that it was laid out for. All of a round's units have the same steps and rates.
  int64_t target_tokens = 0;
  // A lane is one row in each step of the round. Each holds the id of its unit. There are none after the last round.
  std::vector<int64_t> lanes;
  std::set<int64_t> newcomers_units;
  // When its first unit was offered.
  double opened = 0;
  double deadline = 0;
  // It happens once at most, so that no doubt can stall a round.
  bool cut_again = false;
};

// As it is, this is `average`.
class AverageReducer : public ChainReducer {
 public:
  AverageReducer(const MethodConfig& plan, const StoredChain& stored, double now);

 protected:
  // For these lanes, which are in order.
  virtual Job job_for(const WorkWanted& wanted, const std::vector<int64_t>& lanes) const;
  virtual HeldDelta held_from(const ResultArrived& result) const { return {result.blobs.at("delta")}; }
  // How many of the open lanes the device gets. Zero if it is too slow.
  virtual int64_t lanes_for(const CutRequest& request) const { return rows_for(request); }
  // Of the recipe's rows a step, for which a lane stands.
  virtual int64_t rows_in_lane() const { return 1; }
  // Past its deadline, a round closes with this share of its lanes.
  virtual double quorum() const { return 0.9; }

  int64_t round_steps() const override { return round_schedule().steps_in(chain_.head.round); }
  Schedule round_schedule() const { return schedule_for(round_.target_tokens); }
  int64_t first_row_of(int64_t lane) const;
  Rows rows_of(const std::vector<int64_t>& lanes) const;
  std::vector<int64_t> lanes_of(int64_t unit) const;
  int64_t lane_count() const { return std::ssize(round_.lanes); }

 private:
  void hand_out(const WorkWanted& wanted) override;
  void take_result(const ResultArrived& result) override;
  void lose(int64_t unit) override;
  void lay_out_round() override;
  void note_extension() override;
  void close_round_if_ready() override;
  Json work_state() const override;

  int64_t count_of(int64_t unit) const { return std::ranges::count(round_.lanes, unit); }
  int64_t tokens_per_lane() const { return round_steps() * rows_in_lane() * plan_.model.context; }
  int64_t fewest_lanes() const { return plan_.recipe.min_rows / rows_in_lane(); }
  CutRequest cut_request(const WorkWanted& wanted, int64_t open_lanes) const;
  int64_t room_for(const WorkWanted& wanted) const;
  void offer(const WorkWanted& wanted, int64_t count);
  void extend_deadline();
  void withdraw_unfinished_units();
  void reopen_overdue_lanes(const WorkWanted& wanted);

  OpenRound round_;
};

std::vector<Hash> shards_of_next_round(const MethodConfig& plan, const ChainState& chain, const TrainJob& unit);

// For a turn whose units are TrainJobs.
template <class Turn>
class AveragingMethod : public ChainMethod<Turn> {
 public:
  using ChainMethod<Turn>::ChainMethod;

  std::vector<Hash> upcoming_shards(const std::string& state, const Job& job) const override {
    return shards_of_next_round(this->plan_, decode_chain(state).chain, std::get<TrainJob>(job));
  }
  bool splits_units() const override { return std::is_same_v<Turn, AverageReducer>; }
};

}  // namespace lullwork
