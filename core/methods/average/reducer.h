// An AverageReducer runs rounds that end at a barrier. A round has a fixed number of slots, each of which is one row of
// the batch in every step, and the slots are divided among the devices that are online. Unless a subclass changes it,
// this is the method `average`.
#pragma once

#include <set>

#include "core/methods/average/unit_sizing.h"
#include "core/methods/chain/reducer.h"

namespace lullwork {

struct OpenRound {
  static constexpr int64_t unassigned = 0;

  // The round was opened for this budget, so that all of its units have the same steps and learning rates.
  int64_t target_tokens = 0;
  // Each slot holds the id of its unit. There are no slots after the last round.
  std::vector<int64_t> unit_of_slot;
  std::set<int64_t> newcomers_units;
  // The round's first unit was offered at this time.
  double opened = 0;
  double deadline = 0;
  // The slots of doubted results are handed out again at most once, so that no doubt can stall a round.
  bool requeued_doubted = false;
  // These hold each device's latest unit in this round and in the last, and the last round's unit of each slot.
  std::map<std::string, int64_t> unit_of_device;
  std::map<std::string, int64_t> last_unit_of_device;
  std::vector<int64_t> last_unit_of_slot;

  static auto stored_keys() {
    using Self = OpenRound;
    return std::tuple(stored_as("target_tokens", &Self::target_tokens), stored_as("lanes", &Self::unit_of_slot),
                      stored_as("newcomers_units", &Self::newcomers_units), stored_as("opened", &Self::opened),
                      stored_as("deadline", &Self::deadline), stored_as("cut_again", &Self::requeued_doubted),
                      stored_as("unit_of_device", &Self::unit_of_device).or_default(),
                      stored_as("last_unit_of_device", &Self::last_unit_of_device).or_default(),
                      stored_as("last_unit_of_slot", &Self::last_unit_of_slot).or_default());
  }
};

class AverageReducer : public ChainReducer {
 public:
  AverageReducer(const MethodConfig& config, const StoredChain& stored, double now);

  // This holds only for results that are deltas.
  std::optional<ExpectedAggregation> expected_aggregation() const;

 protected:
  // The slots are in ascending order.
  virtual Job job_for(const WorkWanted& wanted, const std::vector<int64_t>& slot_ids) const;
  virtual HeldResult held_from(const ResultArrived& result) const {
    return {.blob = result.blobs.at("delta"), .scores = training_scores(result)};
  }
  // Returns the open slots, beginning with those that the device should get.
  virtual std::vector<int64_t> open_slots_for(const WorkWanted& wanted) const;
  // Returns how many of the open slots the device gets, or zero if it is too slow.
  virtual int64_t slots_for(const UnitSizeRequest& request) const { return rows_for(request); }
  // Returns how many of the recipe's rows a step one slot stands for.
  virtual int64_t rows_in_slot() const { return 1; }
  // After its deadline, a round closes once it has the results of this share of its slots.
  virtual double quorum() const { return 0.9; }

  int64_t round_steps() const override { return round_schedule().steps_in(chain_.head.round); }
  Schedule round_schedule() const { return schedule_for(round_.target_tokens); }
  int64_t first_row_of(int64_t slot) const;
  Rows rows_of(const std::vector<int64_t>& slot_ids) const;
  std::vector<int64_t> slots_of(int64_t unit) const;
  int64_t slot_count() const { return std::ssize(round_.unit_of_slot); }

 private:
  void hand_out(const WorkWanted& wanted) override;
  void take_result(const ResultArrived& result) override;
  void requeue(int64_t unit) override;
  void open_round() override;
  void on_extension() override;
  void close_round_if_ready() override;
  Json work_state() const override;

  int64_t count_of(int64_t unit) const { return std::ranges::count(round_.unit_of_slot, unit); }
  int64_t tokens_per_slot() const { return round_steps() * rows_in_slot() * config_.model.context; }
  int64_t fewest_slots() const { return config_.recipe.min_rows / rows_in_slot(); }
  UnitSizeRequest size_request(const WorkWanted& wanted, int64_t open_slots) const;
  // Returns the most slots that the device may take, which is limited only for a newcomer.
  int64_t slots_allowed(const WorkWanted& wanted) const;
  void offer(const WorkWanted& wanted, int64_t count);
  void extend_deadline();
  void withdraw_unfinished_units();
  void reopen_overdue_slots(const WorkWanted& wanted);

  OpenRound round_;
};

}  // namespace lullwork
