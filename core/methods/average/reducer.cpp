#include "core/methods/average/reducer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace lullwork {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenRound, target_tokens, lanes, newcomers_units, opened, deadline, cut_again)

AverageReducer::AverageReducer(const MethodConfig& plan, const StoredChain& stored, double now)
    : ChainReducer(plan, stored, now), round_(stored.work_as<OpenRound>()) {}

Json AverageReducer::work_state() const { return round_; }

void AverageReducer::hand_out(const WorkWanted& wanted) {
  reopen_overdue_lanes(wanted);
  const int64_t open = count_of(OpenRound::open_lane);
  if (chain_.candidate || open == 0) {
    decision_.reason = "This round's work is all handed out. The next begins when it is in.";
  } else if (const int64_t count = lanes_for(cut_request(wanted, open)); count == 0) {
    decision_.too_slow = true;
    decision_.reason = too_slow_reason(wanted.speed, fewest_lanes() * tokens_per_lane());
  } else if (const int64_t room = room_for(wanted); room < std::min(count, fewest_lanes())) {
    decision_.reason = "Newcomers already hold their share of this round. The next begins when it is in.";
  } else {
    offer(wanted, std::min(count, room));
  }
}

void AverageReducer::take_result(const ResultArrived& result) {
  if (count_of(result.unit) == 0) return;
  HeldDelta& held = chain_.deltas[result.unit] = held_from(result);
  held.tokens = count_of(result.unit) * tokens_per_lane();
  held.doubted = result.doubted;
  held.scale = result.scale;
  look_at_round();
  // On slow links every unit is overdue, and the others may be only moments behind this one.
  extend_deadline();
}

void AverageReducer::lose(int64_t unit) {
  std::ranges::replace(round_.lanes, unit, OpenRound::open_lane);
  chain_.deltas.erase(unit);
  round_.newcomers_units.erase(unit);
}

void AverageReducer::lay_out_round() {
  round_ = {.target_tokens = chain_.target_tokens};
  round_.lanes.assign(all_rounds_done() ? 0 : plan_.recipe.rows_per_step / rows_in_lane(), OpenRound::open_lane);
  chain_.deltas.clear();
}

// After the end there are no lanes, and the weights have been measured already.
void AverageReducer::note_extension() {
  if (!chain_.candidate && count_of(OpenRound::open_lane) == lane_count()) lay_out_round();
}

void AverageReducer::close_round_if_ready() {
  int64_t lanes_in = 0;
  std::vector<int64_t> doubted;
  int64_t doubted_lanes = 0;
  for (const auto& [unit, delta] : chain_.deltas) {
    lanes_in += count_of(unit);
    if (!delta.doubted) continue;
    doubted.push_back(unit);
    doubted_lanes += count_of(unit);
  }
  const auto share = [&](int64_t lanes) { return static_cast<double>(lanes) / static_cast<double>(lane_count()); };
  if (share(lanes_in) < (now_ >= round_.deadline ? quorum() : 1)) return;
  if (share(lanes_in - doubted_lanes) < quorum() && !round_.cut_again) {
    round_.cut_again = true;
    chain_.searched = false;
    for (const int64_t unit : doubted) lose(unit);
    return;
  }
  withdraw_unfinished_units();
  fold();
}

int64_t AverageReducer::first_row_of(int64_t lane) const {
  return round_schedule().first_row_of(chain_.head.round) + (lane * round_steps());
}

Rows AverageReducer::rows_of(const std::vector<int64_t>& lanes) const {
  Rows rows;
  for (const int64_t lane : lanes) append_rows(rows, plan_.training, first_row_of(lane), round_steps());
  return rows;
}

std::vector<int64_t> AverageReducer::lanes_of(int64_t unit) const {
  std::vector<int64_t> lanes;
  for (int64_t lane = 0; lane < lane_count(); ++lane) {
    if (round_.lanes[lane] == unit) lanes.push_back(lane);
  }
  return lanes;
}

CutRequest AverageReducer::cut_request(const WorkWanted& wanted, int64_t open_lanes) const {
  CutRequest request{open_lanes, fewest_lanes(), tokens_per_lane(), wanted.speed, wanted.other_speeds};
  if (chain_.head.round == 0) {
    // The crowd is still arriving, so the first to come leaves room for those whom the owner expects.
    std::set<int64_t> units(round_.lanes.begin(), round_.lanes.end());
    units.erase(OpenRound::open_lane);
    const int64_t devices = std::max<int64_t>(1, std::ssize(wanted.crew));
    const int64_t expected = plan_.volunteers - devices - std::ssize(units);
    request.other_speeds.resize(std::max(expected, std::ssize(request.other_speeds)),
                                wanted.speed / static_cast<double>(devices));
  }
  return request;
}

int64_t AverageReducer::room_for(const WorkWanted& wanted) const {
  if (!wanted.newcomer) return lane_count();
  const auto share = static_cast<int64_t>(wanted.newcomers_share * static_cast<double>(lane_count()));
  return std::max(share, fewest_lanes()) -
         std::ranges::count_if(round_.lanes, [&](int64_t unit) { return round_.newcomers_units.contains(unit); });
}

Job AverageReducer::job_for(const WorkWanted& wanted, const std::vector<int64_t>& lanes) const {
  return TrainJob{.model = model_at(chain_.head),
                  .rows = rows_of(lanes),
                  .seed = seed_at(first_row_of(lanes.front())),
                  .rate_scales = round_schedule().rate_scales(chain_.head.round),
                  .optimiser = plan_.recipe.optimiser,
                  .split = split_among(wanted.crew, std::ssize(lanes), plan_.recipe.min_rows)};
}

void AverageReducer::offer(const WorkWanted& wanted, int64_t count) {
  std::vector<int64_t> lanes = lanes_of(OpenRound::open_lane);
  lanes.resize(count);
  for (const int64_t lane : lanes) round_.lanes[lane] = wanted.unit;
  if (wanted.newcomer) round_.newcomers_units.insert(wanted.unit);
  const int64_t tokens = count * tokens_per_lane();
  if (round_.deadline == 0) round_.opened = now_;
  round_.deadline = std::max(round_.deadline, now_ + allowed_seconds(tokens, wanted.speed));
  decision_.offer = {job_for(wanted, lanes), chain_.head.round + 1, tokens};
}

// Doubles the round's age, so that however slow the crowd is, some unit is left to finish in the end.
void AverageReducer::extend_deadline() { round_.deadline = std::max(round_.deadline, now_ + (now_ - round_.opened)); }

void AverageReducer::withdraw_unfinished_units() {
  for (const int64_t unit : std::set(round_.lanes.begin(), round_.lanes.end())) {
    if (unit == OpenRound::open_lane || chain_.deltas.contains(unit)) continue;
    decision_.withdrawn.push_back(unit);
    lose(unit);
  }
}

// Only for a device that is idle and able: a slow volunteer who works alone keeps its unit.
void AverageReducer::reopen_overdue_lanes(const WorkWanted& wanted) {
  if (chain_.candidate || count_of(OpenRound::open_lane) > 0 || now_ < round_.deadline) return;
  if (rows_for(cut_request(wanted, fewest_lanes())) == 0) return;
  withdraw_unfinished_units();
  extend_deadline();
}

// Devices ask in the same order in each round, and so get about the same lanes.
std::vector<std::string> shards_of_next_round(const MethodConfig& plan, const ChainState& chain, const TrainJob& unit) {
  const int64_t round_rows = plan.recipe.rows_per_step * unit.steps();
  const int64_t rows_after = (chain.head.steps_done * plan.recipe.rows_per_step) + round_rows;
  if (rows_after * plan.model.context >= chain.target_tokens) return {};
  int64_t place = unit.rows.front().first;
  for (const RowRange& range : plan.training) {
    if (range.shard == unit.rows.front().shard) break;
    place += range.count;
  }
  Rows next;
  append_rows(next, plan.training, place + round_rows, row_count(unit.rows));
  return shards_of(next);
}

}  // namespace lullwork
