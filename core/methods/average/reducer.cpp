#include "core/methods/average/reducer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/methods/common/unit_time.h"

namespace lullwork {

AverageReducer::AverageReducer(const MethodConfig& config, const StoredChain& stored, double now)
    : ChainReducer(config, stored, now), round_(stored.work_as<OpenRound>()) {}

Json AverageReducer::work_state() const { return round_; }

void AverageReducer::hand_out(const WorkWanted& wanted) {
  reopen_overdue_slots(wanted);
  const int64_t open = count_of(OpenRound::unassigned);
  if (chain_.pending || open == 0) {
    transition_.decision.reason =
        "This round's work is all handed out. The next round begins when the others have finished.";
  } else if (const int64_t count = slots_for(size_request(wanted, open)); count == 0) {
    transition_.refuse_as_too_slow(wanted.speed, fewest_slots() * tokens_per_slot());
  } else if (const int64_t allowed = slots_allowed(wanted); allowed < std::min(count, fewest_slots())) {
    transition_.decision.reason = "Newcomers already hold their share of this round. The next begins when it is in.";
  } else {
    offer(wanted, std::min(count, allowed));
  }
}

void AverageReducer::take_result(const ResultArrived& result) {
  if (count_of(result.unit) == 0) return;
  HeldResult& held = chain_.results[result.unit] = held_from(result);
  held.tokens = count_of(result.unit) * tokens_per_slot();
  held.doubted = result.doubted;
  held.scale = result.scale;
  check_round();
  // On slow links every unit is overdue, and the others may be only moments behind this one.
  extend_deadline();
}

void AverageReducer::requeue(int64_t unit) {
  std::ranges::replace(round_.unit_of_slot, unit, OpenRound::unassigned);
  chain_.results.erase(unit);
  round_.newcomers_units.erase(unit);
}

void AverageReducer::open_round() {
  round_ = {.target_tokens = chain_.target_tokens,
            .last_unit_of_device = round_.unit_of_device,
            .last_unit_of_slot = round_.unit_of_slot};
  round_.unit_of_slot.assign(all_rounds_done() ? 0 : config_.recipe.rows_per_step / rows_in_slot(),
                             OpenRound::unassigned);
  chain_.results.clear();
}

// After the end there are no slots, and the weights have been measured already.
void AverageReducer::on_extension() {
  if (!chain_.pending && count_of(OpenRound::unassigned) == slot_count()) open_round();
}

void AverageReducer::close_round_if_ready() {
  int64_t slots_in = 0;
  std::vector<int64_t> doubted;
  int64_t doubted_slots = 0;
  for (const auto& [unit, result] : chain_.results) {
    slots_in += count_of(unit);
    if (!result.doubted) continue;
    doubted.push_back(unit);
    doubted_slots += count_of(unit);
  }
  const auto share = [&](int64_t count) { return static_cast<double>(count) / static_cast<double>(slot_count()); };
  if (share(slots_in) < (transition_.now >= round_.deadline ? quorum() : 1)) return;
  if (share(slots_in - doubted_slots) < quorum() && !round_.requeued_doubted) {
    round_.requeued_doubted = true;
    chain_.sought_harmful_deltas = false;
    for (const int64_t unit : doubted) requeue(unit);
    return;
  }
  withdraw_unfinished_units();
  aggregate();
}

int64_t AverageReducer::first_row_of(int64_t slot) const {
  return round_schedule().first_row_of(chain_.head.round) + (slot * round_steps());
}

Rows AverageReducer::rows_of(const std::vector<int64_t>& slot_ids) const {
  Rows rows;
  for (const int64_t slot : slot_ids) append_rows(rows, config_.training, first_row_of(slot), round_steps());
  return rows;
}

std::vector<int64_t> AverageReducer::slots_of(int64_t unit) const {
  std::vector<int64_t> slot_ids;
  for (int64_t slot = 0; slot < slot_count(); ++slot) {
    if (round_.unit_of_slot[slot] == unit) slot_ids.push_back(slot);
  }
  return slot_ids;
}

UnitSizeRequest AverageReducer::size_request(const WorkWanted& wanted, int64_t open_slots) const {
  UnitSizeRequest request{open_slots, fewest_slots(), tokens_per_slot(), wanted.speed, wanted.other_speeds};
  request.min_seconds = config_.recipe.min_unit_seconds;
  if (chain_.head.round == 0) {
    // The crowd is still arriving, so the first device leaves room for those whom the owner expects.
    std::set<int64_t> units(round_.unit_of_slot.begin(), round_.unit_of_slot.end());
    units.erase(OpenRound::unassigned);
    const int64_t devices = std::max<int64_t>(1, std::ssize(wanted.group_speeds));
    const int64_t expected = config_.volunteers - devices - std::ssize(units);
    request.other_speeds.resize(std::max(expected, std::ssize(request.other_speeds)),
                                wanted.speed / static_cast<double>(devices));
  }
  return request;
}

int64_t AverageReducer::slots_allowed(const WorkWanted& wanted) const {
  if (!wanted.newcomer) return slot_count();
  const auto share = static_cast<int64_t>(wanted.newcomers_share * static_cast<double>(slot_count()));
  return std::max(share, fewest_slots()) - std::ranges::count_if(round_.unit_of_slot, [&](int64_t unit) {
           return round_.newcomers_units.contains(unit);
         });
}

Job AverageReducer::job_for(const WorkWanted& wanted, const std::vector<int64_t>& slot_ids) const {
  return TrainJob{.model = chain_.head.model(config_),
                  .rows = rows_of(slot_ids),
                  .seed = transition_.unit_seed(first_row_of(slot_ids.front())),
                  .rate_scales = round_schedule().rate_scales(chain_.head.round),
                  .optimiser = config_.recipe.optimiser,
                  .split = split_among(wanted.group_speeds, std::ssize(slot_ids), config_.recipe.min_rows),
                  .delta_bits = config_.recipe.delta_bits,
                  .token_counts = config_.token_counts,
                  .preference_beta = config_.preference_beta};
}

// A device has prefetched the rows of the slots that it had in the last round. It gets those first, and those that
// another waiting device has prefetched last.
std::vector<int64_t> AverageReducer::open_slots_for(const WorkWanted& wanted) const {
  std::vector<int64_t> open = slots_of(OpenRound::unassigned);
  if (wanted.device.empty() || std::ssize(round_.last_unit_of_slot) != slot_count()) return open;
  std::map<int64_t, int> rank_of_unit;
  for (const auto& [device, unit] : round_.last_unit_of_device)
    rank_of_unit[unit] = device == wanted.device ? -1 : static_cast<int>(wanted.idle_devices.contains(device));
  std::ranges::stable_sort(open, {}, [&](int64_t slot) { return rank_of_unit[round_.last_unit_of_slot[slot]]; });
  return open;
}

std::optional<ExpectedAggregation> AverageReducer::expected_aggregation() const {
  HeldResults results = chain_.pending ? chain_.pending->results : chain_.results_to_aggregate();
  if (!chain_.pending) {
    if (round_.unit_of_slot.empty() || count_of(OpenRound::unassigned) > 0) return std::nullopt;
    for (const int64_t unit : round_.unit_of_slot) {
      if (!chain_.results.contains(unit)) results[unit].tokens += tokens_per_slot();
    }
  }
  ExpectedAggregation expected{std::get<AggregateJob>(aggregation_job(results)), {}, config_.recipe.delta_bits};
  for (const auto& [unit, result] : results) expected.units.push_back(unit);
  return expected;
}

void AverageReducer::offer(const WorkWanted& wanted, int64_t count) {
  std::vector<int64_t> slot_ids = open_slots_for(wanted);
  slot_ids.resize(count);
  std::ranges::sort(slot_ids);
  round_.unit_of_device[wanted.device] = wanted.unit;
  for (const int64_t slot : slot_ids) round_.unit_of_slot[slot] = wanted.unit;
  if (wanted.newcomer) round_.newcomers_units.insert(wanted.unit);
  const int64_t tokens = count * tokens_per_slot();
  if (round_.deadline == 0) round_.opened = transition_.now;
  round_.deadline = std::max(round_.deadline, transition_.now + allowed_seconds(tokens, wanted.speed));
  transition_.decision.offer = {job_for(wanted, slot_ids), chain_.head.round + 1, tokens};
}

// The deadline moves to twice the round's age, so that some unit finishes in the end, however slow the crowd is.
void AverageReducer::extend_deadline() {
  round_.deadline = std::max(round_.deadline, transition_.now + (transition_.now - round_.opened));
}

void AverageReducer::withdraw_unfinished_units() {
  for (const int64_t unit : std::set(round_.unit_of_slot.begin(), round_.unit_of_slot.end())) {
    if (unit == OpenRound::unassigned || chain_.results.contains(unit)) continue;
    transition_.decision.withdrawn.push_back(unit);
    requeue(unit);
  }
}

// Overdue units are withdrawn only for an idle device that is fast enough, so a slow volunteer who works alone keeps
// its unit.
void AverageReducer::reopen_overdue_slots(const WorkWanted& wanted) {
  if (chain_.pending || count_of(OpenRound::unassigned) > 0 || transition_.now < round_.deadline) return;
  if (rows_for(size_request(wanted, fewest_slots())) == 0) return;
  withdraw_unfinished_units();
  extend_deadline();
}

}  // namespace lullwork
