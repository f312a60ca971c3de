#include "core/methods/average/average.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/methods/average/cutting.h"
#include "core/methods/average/state.h"
#include "core/methods/sample.h"
#include "core/methods/schedule.h"

namespace lullwork {
namespace {

constexpr const char* line_name = "main";
constexpr const char* fold_tag = "fold";
constexpr const char* evaluate_tag = "evaluate";
constexpr const char* sample_tag = "sample";
// Past its deadline, a round closes with this share of its rows.
constexpr double quorum = 0.9;
// A unit is overdue after twice its expected time, and this long for its transfers.
constexpr double transfer_seconds = 30;

// One event's effect on the state.
class Turn {
 public:
  Turn(const Plan& plan, AverageState state, double now) : plan_(plan), state_(std::move(state)), now_(now) {}

  void on(const Started& /*event*/) {
    state_.target_tokens = schedule_for(plan_.tokens).tokens();
    state_.weights = plan_.first_weights;
    decision_.heads.push_back({line_name, state_.weights, plan_.base});
    begin_round();
  }

  void on(const TimePassed& /*event*/) { close_round_if_ready(); }

  void on(const WorkWanted& wanted) {
    close_round_if_ready();
    reopen_overdue_rows(wanted);
    const int64_t open_rows = std::ranges::count(state_.lanes, AverageState::open_lane);
    if (state_.lanes.empty()) {
      decision_.reason = "All rounds are done, and the final model is being measured.";
    } else if (state_.folding || open_rows == 0) {
      decision_.reason = "This round's work is all handed out. The next begins when it is in.";
    } else if (const int64_t rows = rows_for(cut_request(wanted, open_rows)); rows > 0) {
      offer(wanted, rows);
    } else {
      decision_.too_slow = true;
      const auto needed = static_cast<double>(plan_.recipe.min_rows * tokens_per_lane()) / max_unit_seconds;
      decision_.reason = formatted(
          "This device trains {:.1f} tokens a second, and needs {:.1f} to finish the smallest unit in ten minutes.",
          wanted.speed, needed);
    }
  }

  void on(const ResultArrived& result) {
    state_.deltas[result.unit] = result.blobs.at("delta");
    close_round_if_ready();
    // On slow links every unit is overdue, and the others may be only moments behind this one.
    extend_deadline();
  }

  void on(const UnitLost& lost) { std::ranges::replace(state_.lanes, lost.unit, AverageState::open_lane); }

  void on(const OwnerJobDone& done) {
    if (done.tag == fold_tag) publish_fold(done.blobs);
    if (done.tag == evaluate_tag) publish_loss(done.scores);
    if (done.tag == sample_tag) publish_sample(done.ids);
    state_.last_job_done = now_;
  }

  void on(const Extended& extension) {
    state_.target_tokens = schedule_for(state_.target_tokens + extension.tokens).tokens();
    // After the end there are no lanes, and the weights have been measured already.
    if (std::ranges::count(state_.lanes, AverageState::open_lane) == std::ssize(state_.lanes)) lay_out_round();
    report_progress(false);
  }

  Decision finish() {
    decision_.state = encode_state(state_);
    return std::move(decision_);
  }

 private:
  Schedule schedule_for(int64_t tokens) const {
    return {plan_.recipe, plan_.model.context, tokens, {state_.round, state_.steps_done}};
  }
  Schedule round_schedule() const { return schedule_for(state_.round_target_tokens); }
  int64_t round_steps() const { return round_schedule().steps_in(state_.round); }
  int64_t tokens_per_lane() const { return round_steps() * plan_.model.context; }
  bool all_rounds_done() const { return round_steps() == 0; }

  void report_progress(bool finished) {
    // The open round may be short although others follow it.
    const RoundStart next{state_.round + (all_rounds_done() ? 0 : 1), state_.steps_done + round_steps()};
    const Schedule rest(plan_.recipe, plan_.model.context, state_.target_tokens, next);
    decision_.progress = {state_.round, rest.rounds(), state_.folded_tokens, state_.target_tokens, finished};
  }

  void lay_out_round() {
    state_.round_target_tokens = state_.target_tokens;
    state_.lanes.assign(all_rounds_done() ? 0 : plan_.recipe.rows_per_step, AverageState::open_lane);
    state_.deltas.clear();
    state_.deadline = 0;
    state_.folding = false;
  }

  // These jobs run while volunteers train, and the owner's jobs run in order, so they end before the next fold.
  void begin_round() {
    lay_out_round();
    EvaluateJob job{whole_model(plan_.model, state_.weights, plan_.base)};
    const int64_t held_out = row_count(plan_.held_out);
    append_rows(job.rows, plan_.held_out, 0,
                all_rounds_done() ? held_out : std::min(held_out, plan_.recipe.sample_rows));
    decision_.jobs.push_back({evaluate_tag, job});
    if (all_rounds_done() || now_ >= state_.next_sample)
      decision_.jobs.push_back(sample_job(sample_tag, job.model, plan_.sample, plan_.seed));
    report_progress(false);
  }

  CutRequest cut_request(const WorkWanted& wanted, int64_t open_rows) const {
    CutRequest request{open_rows, plan_.recipe.min_rows, tokens_per_lane(), wanted.speed, wanted.other_speeds};
    if (state_.round == 0) {
      // The crowd is still arriving, so the first to come leaves room for those whom the owner expects.
      std::set<int64_t> units(state_.lanes.begin(), state_.lanes.end());
      units.erase(AverageState::open_lane);
      const int64_t expected = plan_.volunteers - 1 - std::ssize(units);
      request.other_speeds.resize(std::max(expected, std::ssize(request.other_speeds)), wanted.speed);
    }
    return request;
  }

  void offer(const WorkWanted& wanted, int64_t rows) {
    const Schedule schedule = round_schedule();
    const int64_t steps = round_steps();
    TrainJob job{
        .model = whole_model(plan_.model, state_.weights, plan_.base),
        .seed = static_cast<int64_t>(Random((static_cast<uint64_t>(plan_.seed) << 32) ^ wanted.unit).next() >> 32),
        .rate_scales = schedule.rate_scales(state_.round),
        .optimiser = plan_.recipe.optimiser};
    for (int64_t lane = 0, left = rows; left > 0; ++lane) {
      if (state_.lanes[lane] != AverageState::open_lane) continue;
      state_.lanes[lane] = wanted.unit;
      append_rows(job.rows, plan_.training, schedule.first_row_of(state_.round) + (lane * steps), steps);
      --left;
    }
    const int64_t tokens = rows * tokens_per_lane();
    if (state_.deadline == 0) state_.opened = now_;
    state_.deadline =
        std::max(state_.deadline, now_ + (2 * static_cast<double>(tokens) / wanted.speed) + transfer_seconds);
    decision_.offer = {job, state_.round + 1, tokens};
  }

  // Doubles the round's age, so that however slow the crowd is, some unit is left to finish in the end.
  void extend_deadline() { state_.deadline = std::max(state_.deadline, now_ + (now_ - state_.opened)); }

  void withdraw_unfinished_units() {
    for (const int64_t unit : std::set(state_.lanes.begin(), state_.lanes.end())) {
      if (unit == AverageState::open_lane || state_.deltas.contains(unit)) continue;
      decision_.withdrawn.push_back(unit);
      on(UnitLost{unit});
    }
  }

  // Only for a device that is idle and able: a slow volunteer who works alone keeps its unit.
  void reopen_overdue_rows(const WorkWanted& wanted) {
    const bool all_handed_out = !state_.lanes.empty() && std::ranges::count(state_.lanes, AverageState::open_lane) == 0;
    if (state_.folding || !all_handed_out || now_ < state_.deadline) return;
    if (rows_for(cut_request(wanted, plan_.recipe.min_rows)) == 0) return;
    withdraw_unfinished_units();
    extend_deadline();
  }

  void close_round_if_ready() {
    if (state_.folding || state_.lanes.empty()) return;
    const auto is_in = [&](int64_t unit) { return state_.deltas.contains(unit); };
    const double share =
        static_cast<double>(std::ranges::count_if(state_.lanes, is_in)) / static_cast<double>(state_.lanes.size());
    if (share < (now_ >= state_.deadline ? quorum : 1)) return;

    state_.folding = true;
    withdraw_unfinished_units();
    FoldJob job{
        state_.weights, state_.momentum, state_.residual, {}, plan_.recipe.outer_rate, plan_.recipe.outer_momentum};
    for (const auto& [unit, delta] : state_.deltas) job.deltas.push_back({delta, tokens_of(unit)});
    decision_.jobs.push_back({fold_tag, job});
  }

  int64_t tokens_of(int64_t unit) const { return std::ranges::count(state_.lanes, unit) * tokens_per_lane(); }

  void publish_fold(const NamedBlobs& blobs) {
    const std::array outdated = {state_.previous_weights, state_.momentum, state_.residual};
    for (const auto& [unit, delta] : state_.deltas) state_.folded_tokens += tokens_of(unit);
    state_.previous_weights = state_.weights;
    state_.weights = blobs.at("weights");
    state_.momentum = blobs.at("momentum");
    state_.residual = blobs.at("residual");
    // With the first weights and the updates, any round can be rebuilt. Equal contents share one name.
    const std::set<std::optional<std::string>> needed = {plan_.first_weights, state_.previous_weights, state_.weights,
                                                         state_.momentum, state_.residual};
    for (const std::optional<std::string>& hash : outdated) {
      if (hash && !needed.contains(hash)) decision_.retired.push_back(*hash);
    }
    decision_.heads.push_back({line_name, state_.weights, plan_.base, blobs.at("update")});
    state_.steps_done += round_steps();
    ++state_.round;
    begin_round();
  }

  void publish_loss(const Scores& scores) {
    if (scores.contains("loss")) {
      decision_.measurements.push_back({line_name, {state_.round, state_.folded_tokens, scores.at("loss")}});
    }
  }

  // The last job of all is the last sample.
  void publish_sample(const std::vector<uint32_t>& ids) {
    if (!ids.empty()) decision_.sample = sample_text(plan_.sample, ids);
    state_.next_sample = now_ + pause_after_sample(now_ - state_.last_job_done);
    if (all_rounds_done()) report_progress(true);
  }

  const Plan& plan_;
  AverageState state_;
  double now_;
  Decision decision_;
};

class Average : public Method {
 public:
  explicit Average(Plan plan) : plan_(std::move(plan)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override {
    Turn turn(plan_, state.empty() ? AverageState() : decode_average_state(state), now);
    std::visit([&](const auto& any) { turn.on(any); }, event);
    return turn.finish();
  }

 private:
  Plan plan_;
};

}  // namespace

std::unique_ptr<Method> make_average(Plan plan) { return std::make_unique<Average>(std::move(plan)); }

}  // namespace lullwork
