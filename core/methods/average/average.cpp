// How a round's rows are handed out and come back.
#include "core/methods/average/average.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/methods/average/turn.h"

namespace lullwork {
namespace {

class Average : public Method {
 public:
  explicit Average(Plan plan) : plan_(std::move(plan)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    AverageTurn turn(plan_, state.empty() ? AverageState() : decode_average_state(state), now);
    std::visit([&](const auto& any) { turn.on(any); }, event);
    return turn.finish();
  }

  // Devices ask in the same order in each round, and so get about the same lanes.
  std::vector<std::string> upcoming_shards(const std::string& state, const Job& job) const override {
    const auto& unit = std::get<TrainJob>(job);
    const AverageState now = decode_average_state(state);
    const int64_t round_rows = plan_.recipe.rows_per_step * unit.steps();
    const int64_t rows_after = (now.head.steps_done * plan_.recipe.rows_per_step) + round_rows;
    if (rows_after * plan_.model.context >= now.target_tokens) return {};
    int64_t place = unit.rows.front().first;
    for (const RowRange& range : plan_.training) {
      if (range.shard == unit.rows.front().shard) break;
      place += range.count;
    }
    Rows next;
    append_rows(next, plan_.training, place + round_rows, row_count(unit.rows));
    return shards_of(next);
  }

 private:
  Plan plan_;
};

}  // namespace

void AverageTurn::on(const Started& /*started*/) {
  state_.target_tokens = schedule_for(plan_.tokens).tokens();
  state_.head.weights = plan_.first_weights;
  decision_.heads.push_back({line_name, state_.head.weights, plan_.base});
  begin_round();
}

void AverageTurn::on(const TimePassed& /*passed*/) { close_round_if_ready(); }

void AverageTurn::on(const WorkWanted& wanted) {
  close_round_if_ready();
  reopen_overdue_rows(wanted);
  const int64_t open_rows = lanes_of(AverageState::open_lane);
  if (state_.lanes.empty()) {
    decision_.reason = "All rounds are done, and the final model is being measured.";
  } else if (state_.candidate || open_rows == 0) {
    decision_.reason = "This round's work is all handed out. The next begins when it is in.";
  } else if (const int64_t rows = rows_for(cut_request(wanted, open_rows)); rows == 0) {
    decision_.too_slow = true;
    decision_.reason = too_slow_reason(wanted.speed, plan_.recipe.min_rows * tokens_per_lane());
  } else if (const int64_t room = room_for(wanted); room < std::min(rows, plan_.recipe.min_rows)) {
    decision_.reason = "Newcomers already hold their share of this round. The next begins when it is in.";
  } else {
    offer(wanted, std::min(rows, room));
  }
}

void AverageTurn::on(const ResultArrived& result) {
  if (lanes_of(result.unit) == 0) return;
  state_.deltas[result.unit] = {result.blobs.at("delta"), result.doubted, result.scale};
  close_round_if_ready();
  // On slow links every unit is overdue, and the others may be only moments behind this one.
  extend_deadline();
}

void AverageTurn::on(const UnitLost& lost) { reopen_lanes(lost.unit); }

void AverageTurn::on(const Extended& extension) {
  state_.target_tokens = schedule_for(state_.target_tokens + extension.tokens).tokens();
  // After the end there are no lanes, and the weights have been measured already.
  if (!state_.candidate && lanes_of(AverageState::open_lane) == std::ssize(state_.lanes)) lay_out_round();
  report_progress(false);
}

Decision AverageTurn::finish() {
  decision_.state = encode_state(state_);
  return std::move(decision_);
}

Schedule AverageTurn::schedule_for(int64_t tokens) const {
  return {plan_.recipe, plan_.model.context, tokens, {state_.head.round, state_.head.steps_done}};
}

int64_t AverageTurn::lanes_of(int64_t unit) const { return std::ranges::count(state_.lanes, unit); }

void AverageTurn::report_progress(bool finished) {
  const RestorePoint& head = state_.head;
  // The open round may be short although others follow it.
  const RoundStart next{head.round + (all_rounds_done() ? 0 : 1), head.steps_done + round_steps()};
  const Schedule rest(plan_.recipe, plan_.model.context, state_.target_tokens, next);
  Progress progress{head.round, rest.rounds(), head.folded_tokens, state_.target_tokens, finished};
  for (const RestorePoint& point : state_.kept) progress.kept_rounds.push_back(point.round);
  decision_.progress = std::move(progress);
}

void AverageTurn::lay_out_round() {
  state_.round_target_tokens = state_.target_tokens;
  state_.lanes.assign(all_rounds_done() ? 0 : plan_.recipe.rows_per_step, AverageState::open_lane);
  state_.newcomers_units.clear();
  state_.deltas.clear();
  state_.deadline = 0;
  state_.candidate.reset();
  state_.cut_again = false;
  state_.searched = false;
}

void AverageTurn::begin_round() {
  lay_out_round();
  queue_measurements();
  report_progress(false);
}

CutRequest AverageTurn::cut_request(const WorkWanted& wanted, int64_t open_rows) const {
  CutRequest request{open_rows, plan_.recipe.min_rows, tokens_per_lane(), wanted.speed, wanted.other_speeds};
  if (state_.head.round == 0) {
    // The crowd is still arriving, so the first to come leaves room for those whom the owner expects.
    std::set<int64_t> units(state_.lanes.begin(), state_.lanes.end());
    units.erase(AverageState::open_lane);
    const int64_t expected = plan_.volunteers - 1 - std::ssize(units);
    request.other_speeds.resize(std::max(expected, std::ssize(request.other_speeds)), wanted.speed);
  }
  return request;
}

int64_t AverageTurn::room_for(const WorkWanted& wanted) const {
  if (!wanted.newcomer) return std::ssize(state_.lanes);
  const auto share = static_cast<int64_t>(wanted.newcomers_share * static_cast<double>(state_.lanes.size()));
  return std::max(share, plan_.recipe.min_rows) -
         std::ranges::count_if(state_.lanes, [&](int64_t unit) { return state_.newcomers_units.contains(unit); });
}

void AverageTurn::offer(const WorkWanted& wanted, int64_t rows) {
  const Schedule schedule = round_schedule();
  const int64_t steps = round_steps();
  const int64_t first_row = schedule.first_row_of(state_.head.round);
  // From its rows and not from its id, by which a volunteer could tell that it holds somebody else's job.
  const int64_t first_lane = std::ranges::find(state_.lanes, AverageState::open_lane) - state_.lanes.begin();
  Random seeds((static_cast<uint64_t>(plan_.seed) << 32) ^ (first_row + (first_lane * steps)));
  TrainJob job{.model = whole_model(plan_.model, state_.head.weights, plan_.base),
               .seed = static_cast<int64_t>(seeds.next() >> 32),
               .rate_scales = schedule.rate_scales(state_.head.round),
               .optimiser = plan_.recipe.optimiser};
  for (int64_t lane = first_lane, left = rows; left > 0; ++lane) {
    if (state_.lanes[lane] != AverageState::open_lane) continue;
    state_.lanes[lane] = wanted.unit;
    append_rows(job.rows, plan_.training, first_row + (lane * steps), steps);
    --left;
  }
  if (wanted.newcomer) state_.newcomers_units.insert(wanted.unit);
  const int64_t tokens = rows * tokens_per_lane();
  if (state_.deadline == 0) state_.opened = now_;
  state_.deadline = std::max(state_.deadline, now_ + allowed_seconds(tokens, wanted.speed));
  decision_.offer = {job, state_.head.round + 1, tokens};
}

// Doubles the round's age, so that however slow the crowd is, some unit is left to finish in the end.
void AverageTurn::extend_deadline() { state_.deadline = std::max(state_.deadline, now_ + (now_ - state_.opened)); }

void AverageTurn::reopen_lanes(int64_t unit) {
  std::ranges::replace(state_.lanes, unit, AverageState::open_lane);
  state_.deltas.erase(unit);
  state_.newcomers_units.erase(unit);
}

void AverageTurn::withdraw_unfinished_units() {
  for (const int64_t unit : std::set(state_.lanes.begin(), state_.lanes.end())) {
    if (unit == AverageState::open_lane || state_.deltas.contains(unit)) continue;
    decision_.withdrawn.push_back(unit);
    reopen_lanes(unit);
  }
}

// Only for a device that is idle and able: a slow volunteer who works alone keeps its unit.
void AverageTurn::reopen_overdue_rows(const WorkWanted& wanted) {
  const bool all_handed_out = !state_.lanes.empty() && lanes_of(AverageState::open_lane) == 0;
  if (state_.candidate || !all_handed_out || now_ < state_.deadline) return;
  if (rows_for(cut_request(wanted, plan_.recipe.min_rows)) == 0) return;
  withdraw_unfinished_units();
  extend_deadline();
}

std::unique_ptr<Method> make_average(Plan plan) { return std::make_unique<Average>(std::move(plan)); }

}  // namespace lullwork
