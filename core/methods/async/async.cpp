// `async` has no barrier. A device always gets a unit on the newest weights, and the deltas are aggregated whenever
// enough of them are in the buffer (arXiv 2401.09135).
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/settings/setting_kinds.h"
#include "core/base/text/translation.h"
#include "core/methods/average/unit_sizing.h"
#include "core/methods/chain/chain_method.h"
#include "core/methods/chain/round_metrics.h"
#include "core/methods/common/sizing.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {
namespace {

// AsyncSpec::settings() explains each member.
struct AsyncOptions {
  double buffer = 0.3;
  int64_t staleness = 8;

  // Returns the most updates that can be published while one unit is trained.
  int64_t updates_in_unit(int64_t volunteers) const { return std::min(volunteers, static_cast<int64_t>(1 / buffer)); }
};

// A RowSpan is a run of consecutive rows, which one unit trains on in this many steps.
struct RowSpan {
  int64_t first_row = 0;
  int64_t rows_per_step = 0;
  int64_t steps = 0;
  int64_t times_overdue = 0;
  // True if a result for these rows has been doubted before.
  bool redone = false;

  int64_t rows() const { return rows_per_step * steps; }
  static auto stored_keys() {
    using Self = RowSpan;
    return std::tuple(stored_as("first_row", &Self::first_row), stored_as("rows_per_step", &Self::rows_per_step),
                      stored_as("steps", &Self::steps), stored_as("times_overdue", &Self::times_overdue),
                      stored_as("redone", &Self::redone));
  }
};

// A unit is in flight from its offer until its delta is aggregated.
struct UnitInFlight {
  RowSpan span;
  // The unit began with the weights of this round.
  int64_t round = 0;
  double speed = 0;
  double deadline = 0;
  bool newcomer = false;
  // The hash is empty until the result arrives.
  Hash delta;

  static auto stored_keys() {
    using Self = UnitInFlight;
    return std::tuple(stored_as("stretch", &Self::span), stored_as("round", &Self::round),
                      stored_as("speed", &Self::speed), stored_as("deadline", &Self::deadline),
                      stored_as("newcomer", &Self::newcomer), stored_as("delta", &Self::delta));
  }
};

struct AsyncWork {
  int64_t next_row = 0;
  // These rows are to be handed out again.
  std::vector<RowSpan> requeued;
  std::map<int64_t, UnitInFlight> in_flight;
  // These results arrived while an update was pending.
  HeldResults waiting;

  static auto stored_keys() {
    using Self = AsyncWork;
    return std::tuple(stored_as("next_row", &Self::next_row), stored_as("returned", &Self::requeued),
                      stored_as("flights", &Self::in_flight), stored_as("waiting", &Self::waiting));
  }
};

// The units in flight will make the same corrections again, so a whole outer step would overshoot.
constexpr double max_step_share = 0.7;
// No work is handed out while this many rounds' worth of deltas wait. They all go into one outer step, so the tokens of
// further deltas would mostly be wasted.
constexpr double max_waiting_rounds = 2;

class AsyncReducer : public ChainReducer {
 public:
  AsyncReducer(const MethodConfig& config, const StoredChain& stored, double now, const AsyncOptions& options)
      : ChainReducer(config, stored, now), options_(options), work_(stored.work_as<AsyncWork>()) {}

 private:
  Json work_state() const override { return work_; }
  int64_t rounds_in_use() const override { return options_.staleness; }
  int64_t steps_done_at(int64_t aggregated_tokens) const override { return aggregated_tokens / config_.step_tokens(); }
  // Buffers differ in size, so the coming ones are assumed to be like those so far.
  int64_t expected_rounds() const override {
    const RestorePoint& head = chain_.head;
    if (head.aggregated_tokens == 0)
      return ChainReducer::expected_rounds() * options_.updates_in_unit(config_.volunteers);
    const double done = static_cast<double>(head.aggregated_tokens) / static_cast<double>(chain_.target_tokens);
    return static_cast<int64_t>(std::ceil(static_cast<double>(head.round) / done));
  }
  int64_t rows_left() const { return (chain_.target_tokens / config_.model.context) - work_.next_row; }
  bool has_rows() const { return rows_left() > 0 || !work_.requeued.empty(); }

  double share_of_round(const HeldResults& deltas) const {
    int64_t tokens = 0;
    for (const auto& [unit, delta] : deltas) tokens += delta.tokens;
    return static_cast<double>(tokens) / static_cast<double>(config_.recipe.steps * config_.step_tokens());
  }

  void hand_out(const WorkWanted& wanted) override {
    const int64_t tokens_per_row = config_.recipe.steps * config_.model.context;
    const int64_t rows = rows_for({config_.recipe.rows_per_step, config_.recipe.min_rows, tokens_per_row, wanted.speed,
                                   other_speeds_for(wanted)});
    if (rows == 0) {
      transition_.refuse_as_too_slow(wanted.speed, config_.recipe.min_rows * tokens_per_row);
      return;
    }
    if (newcomers_are_full(wanted)) {
      transition_.decision.reason = "Newcomers already hold their share of the work.";
      return;
    }
    if (share_of_round(work_.waiting) >= max_waiting_rounds) {
      transition_.decision.reason = "The project's server is still joining the volunteers' work into the model.";
      return;
    }
    if (!has_rows()) take_back_overdue();
    if (has_rows()) return offer(wanted, take_rows(rows));
    transition_.decision.reason = "The project's last work is all handed out.";
  }

  // Units are sized so that all take equally long, and none is much staler than another.
  std::vector<double> other_speeds_for(const WorkWanted& wanted) const {
    std::vector<double> speeds = wanted.other_speeds;
    for (const auto& [unit, entry] : work_.in_flight) {
      if (entry.delta.empty() && transition_.now < entry.deadline) speeds.push_back(entry.speed);
    }
    if (chain_.head.round == 0) speeds.resize(std::max(config_.volunteers - 1, std::ssize(speeds)), wanted.speed);
    return speeds;
  }

  bool newcomers_are_full(const WorkWanted& wanted) const {
    if (!wanted.newcomer || wanted.newcomers_share >= 1) return false;
    int64_t rows = 0;
    for (const auto& [unit, entry] : work_.in_flight)
      rows += entry.newcomer && entry.delta.empty() ? entry.span.rows_per_step : 0;
    return static_cast<double>(rows) > wanted.newcomers_share * static_cast<double>(config_.recipe.rows_per_step);
  }

  void take_back_overdue() {
    for (auto& [unit, entry] : work_.in_flight) {
      if (!entry.delta.empty() || transition_.now < entry.deadline) continue;
      ++entry.span.times_overdue;
      transition_.decision.withdrawn.push_back(unit);
      return requeue(unit);
    }
  }

  RowSpan take_rows(int64_t rows_per_step) {
    if (work_.requeued.empty()) {
      const int64_t rows = std::clamp<int64_t>(rows_left() / config_.recipe.steps, 1, rows_per_step);
      const RowSpan fresh{work_.next_row, rows, std::min(config_.recipe.steps, rows_left())};
      work_.next_row += fresh.rows();
      return fresh;
    }
    RowSpan& rest = work_.requeued.front();
    RowSpan taken = rest;
    taken.rows_per_step = std::min(rows_per_step, rest.rows_per_step);
    rest.first_row += taken.rows();
    rest.rows_per_step -= taken.rows_per_step;
    if (rest.rows_per_step == 0) work_.requeued.erase(work_.requeued.begin());
    return taken;
  }

  void offer(const WorkWanted& wanted, const RowSpan& span) {
    // The learning rates are those of the round that these rows would have had under a barrier.
    const int64_t all_steps = chain_.target_tokens / config_.step_tokens();
    const int64_t first_step =
        span.first_row / (config_.recipe.rows_per_step * config_.recipe.steps) * config_.recipe.steps;
    const RoundStart start{0, std::max<int64_t>(0, std::min(first_step, all_steps - span.steps))};
    TrainJob job{
        .model = chain_.head.model(config_),
        .seed = transition_.unit_seed(span.first_row),
        .rate_scales = Schedule(config_.recipe, config_.model.context, chain_.target_tokens, start).rate_scales(0),
        .optimiser = config_.recipe.optimiser};
    job.rate_scales.resize(span.steps, double{job.rate_scales.back()});
    append_rows(job.rows, config_.training, span.first_row, span.rows());
    const int64_t tokens = span.rows() * config_.model.context;
    work_.in_flight[wanted.unit] = {span, chain_.head.round, wanted.speed,
                                    transition_.now + allowed_seconds(tokens, wanted.speed, span.times_overdue),
                                    wanted.newcomer};
    transition_.decision.offer = {std::move(job), chain_.head.round + 1, tokens};
  }

  void take_result(const ResultArrived& result) override {
    const auto found = work_.in_flight.find(result.unit);
    if (found == work_.in_flight.end()) return;
    UnitInFlight& entry = found->second;
    if (!entry.delta.empty()) transition_.decision.released.push_back(entry.delta);
    entry.delta = transition_.decision.kept.emplace_back(result.blobs.at("delta"));
    HeldResults& buffer = chain_.results.contains(result.unit) ? chain_.results : work_.waiting;
    buffer[result.unit] = {entry.delta, entry.span.rows() * config_.model.context, result.doubted, result.scale,
                           training_scores(result)};
    check_round();
  }

  void forget(int64_t unit) {
    if (const Hash& delta = work_.in_flight.at(unit).delta; !delta.empty())
      transition_.decision.released.push_back(delta);
    work_.waiting.erase(unit);
    chain_.results.erase(unit);
    work_.in_flight.erase(unit);
  }

  void requeue(int64_t unit) override {
    if (!work_.in_flight.contains(unit)) return;
    work_.requeued.push_back(work_.in_flight.at(unit).span);
    forget(unit);
  }

  void open_round() override {
    while (!work_.in_flight.empty()) forget(work_.in_flight.begin()->first);
    work_ = {.next_row = chain_.head.aggregated_tokens / config_.model.context};
  }

  void continue_after(const PendingUpdate& published) override {
    for (const auto& [unit, delta] : published.results) forget(unit);
    // The remaining results were doubted.
    while (!chain_.results.empty()) requeue(chain_.results.begin()->first);
    for (const auto& [unit, entry] : std::map(work_.in_flight)) {
      if (chain_.head.round - entry.round <= options_.staleness) continue;
      transition_.decision.withdrawn.push_back(unit);
      requeue(unit);
    }
  }

  void close_round_if_ready() override {
    chain_.results.merge(work_.waiting);
    const bool is_last = !has_rows() && chain_.results.size() == work_.in_flight.size();
    if (chain_.results.empty() || (!is_last && share_of_round(chain_.results) < options_.buffer)) return;
    if (!redo_if_all_are_doubted()) aggregate();
  }

  // Rows are redone only once, so that no check can stall the project.
  bool redo_if_all_are_doubted() {
    bool all_redone = true;
    for (const auto& [unit, delta] : chain_.results) {
      if (!delta.doubted) return false;
      all_redone = all_redone && work_.in_flight.at(unit).span.redone;
    }
    if (all_redone) return false;
    chain_.sought_harmful_deltas = false;
    while (!chain_.results.empty()) {
      const int64_t unit = chain_.results.begin()->first;
      work_.in_flight.at(unit).span.redone = true;
      requeue(unit);
    }
    return true;
  }

  // The outer step is in proportion to the buffer's share of a round.
  Job aggregation_job(const HeldResults& deltas) const override {
    AggregateJob job = std::get<AggregateJob>(ChainReducer::aggregation_job(deltas));
    job.rate *= std::min(max_step_share, share_of_round(deltas));
    return job;
  }

  AsyncOptions options_;
  AsyncWork work_;
};

class AsyncSpec : public MethodSpec {
 public:
  std::string name() const override { return "async"; }
  std::string summary() const override { return translate("methods", "Async: nobody waits for a round").text(); }

  std::unique_ptr<Method> make(MethodConfig config) const override {
    return std::make_unique<ChainMethod>(std::move(config), reducer_factory<AsyncReducer>(options_));
  }

  std::vector<Setting> settings() override {
    return {
        number_setting("async.buffer", options_.buffer, 0.1, 0.9,
                       "An update needs this share of a round's tokens. A larger share sends less and learns less."),
        integer_setting("async.staleness", options_.staleness, 1, 32,
                        "A delta that has missed more updates than this is left out.")};
  }

  SizingSteps sizing_steps(TrainingSettings& settings, const StartingPoint& start) override {
    // A delta misses the updates of one unit's time, and that delay acts as momentum does.
    const auto adjust_for_staleness = [&] {
      shorten_units(settings, 70);
      settings.recipe.outer_rate = scaled_rate(settings.recipe.outer_rate, 0.95);
      settings.recipe.outer_momentum = scaled_rate(settings.recipe.outer_momentum, 0.2);
    };
    return {[&] { use_default_recipe(settings, start); }, adjust_for_staleness};
  }

  int64_t rounds_in_unit(const TrainingSettings& settings) const override {
    return options_.updates_in_unit(settings.volunteers);
  }

  ServerCosts server_costs(const TrainingSettings& settings) const override {
    ServerCosts costs = MethodSpec::server_costs(settings);
    costs.essential_snapshots = essential_chain_snapshots(options_.staleness);
    return costs;
  }

 private:
  AsyncOptions options_;
};

}  // namespace

AnyMethodSpec async_method() { return AsyncSpec(); }

}  // namespace lullwork
