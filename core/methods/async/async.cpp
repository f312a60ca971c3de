#include "core/methods/async/async.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/methods/average/cutting.h"
#include "core/methods/chain/reducer.h"

namespace lullwork {
namespace {

// Rows that follow each other, for so many steps.
struct Stretch {
  int64_t first_row = 0;
  int64_t rows_per_step = 0;
  int64_t steps = 0;
  int64_t times_overdue = 0;
  // A result for these rows has been doubted before.
  bool redone = false;

  int64_t rows() const { return rows_per_step * steps; }
};

// A unit, from its offer until its delta is folded.
struct Flight {
  Stretch stretch;
  // Of the weights that it began with.
  int64_t round = 0;
  double speed = 0;
  double deadline = 0;
  bool newcomer = false;
  // Empty while it is out.
  std::string delta;
};

struct Stream {
  int64_t next_row = 0;
  // Rows to hand out again.
  std::vector<Stretch> returned;
  std::map<int64_t, Flight> flights;
  // They came during a fold.
  HeldDeltas waiting;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stretch, first_row, rows_per_step, steps, times_overdue, redone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flight, stretch, round, speed, deadline, newcomer, delta)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stream, next_row, returned, flights, waiting)

// Units in flight will make the same corrections again, so a whole step would overshoot.
constexpr double longest_step = 0.7;
// More would all go into one step, and most of its tokens would be wasted.
constexpr double most_waiting_rounds = 2;

class AsyncTurn : public ChainReducer {
 public:
  AsyncTurn(const MethodConfig& plan, const StoredChain& stored, double now)
      : ChainReducer(plan, stored, now), stream_(stored.work_as<Stream>()) {}

 private:
  Json work_state() const override { return stream_; }
  int64_t rounds_in_use() const override { return plan_.split.staleness; }
  int64_t steps_done_at(int64_t folded_tokens) const override { return folded_tokens / step_tokens(); }
  // Buffers differ in size, so those to come are taken to be like those so far.
  int64_t expected_rounds() const override {
    const RestorePoint& head = chain_.head;
    if (head.folded_tokens == 0)
      return ChainReducer::expected_rounds() * updates_in_round(plan_.split, plan_.volunteers);
    const double done = static_cast<double>(head.folded_tokens) / static_cast<double>(chain_.target_tokens);
    return static_cast<int64_t>(std::ceil(static_cast<double>(head.round) / done));
  }
  int64_t rows_left() const { return (chain_.target_tokens / plan_.model.context) - stream_.next_row; }
  bool has_rows() const { return rows_left() > 0 || !stream_.returned.empty(); }

  double share_of_round(const HeldDeltas& deltas) const {
    int64_t tokens = 0;
    for (const auto& [unit, delta] : deltas) tokens += delta.tokens;
    return static_cast<double>(tokens) / static_cast<double>(plan_.recipe.steps * step_tokens());
  }

  void hand_out(const WorkWanted& wanted) override {
    const int64_t lane_tokens = plan_.recipe.steps * plan_.model.context;
    const int64_t rows =
        rows_for({plan_.recipe.rows_per_step, plan_.recipe.min_rows, lane_tokens, wanted.speed, crowd_beside(wanted)});
    if (rows == 0) {
      decision_.too_slow = true;
      decision_.reason = too_slow_reason(wanted.speed, plan_.recipe.min_rows * lane_tokens);
      return;
    }
    if (newcomers_are_full(wanted)) {
      decision_.reason = "Newcomers already hold their share of the work.";
      return;
    }
    if (share_of_round(stream_.waiting) >= most_waiting_rounds) {
      decision_.reason = "The project's server is still folding earlier results.";
      return;
    }
    if (!has_rows()) take_back_overdue();
    if (has_rows()) return offer(wanted, take_rows(rows));
    decision_.reason = "The project's last rows are all handed out.";
  }

  // Units are sized so that all take equally long, and none is much staler than another.
  std::vector<double> crowd_beside(const WorkWanted& wanted) const {
    std::vector<double> speeds = wanted.other_speeds;
    for (const auto& [unit, flight] : stream_.flights) {
      if (flight.delta.empty() && now_ < flight.deadline) speeds.push_back(flight.speed);
    }
    if (chain_.head.round == 0) speeds.resize(std::max(plan_.volunteers - 1, std::ssize(speeds)), wanted.speed);
    return speeds;
  }

  bool newcomers_are_full(const WorkWanted& wanted) const {
    if (!wanted.newcomer || wanted.newcomers_share >= 1) return false;
    int64_t rows = 0;
    for (const auto& [unit, flight] : stream_.flights)
      rows += flight.newcomer && flight.delta.empty() ? flight.stretch.rows_per_step : 0;
    return static_cast<double>(rows) > wanted.newcomers_share * static_cast<double>(plan_.recipe.rows_per_step);
  }

  void take_back_overdue() {
    for (auto& [unit, flight] : stream_.flights) {
      if (!flight.delta.empty() || now_ < flight.deadline) continue;
      ++flight.stretch.times_overdue;
      decision_.withdrawn.push_back(unit);
      return lose(unit);
    }
  }

  Stretch take_rows(int64_t rows_per_step) {
    if (stream_.returned.empty()) {
      const int64_t rows = std::clamp<int64_t>(rows_left() / plan_.recipe.steps, 1, rows_per_step);
      const Stretch fresh{stream_.next_row, rows, std::min(plan_.recipe.steps, rows_left())};
      stream_.next_row += fresh.rows();
      return fresh;
    }
    Stretch& rest = stream_.returned.front();
    Stretch taken = rest;
    taken.rows_per_step = std::min(rows_per_step, rest.rows_per_step);
    rest.first_row += taken.rows();
    rest.rows_per_step -= taken.rows_per_step;
    if (rest.rows_per_step == 0) stream_.returned.erase(stream_.returned.begin());
    return taken;
  }

  void offer(const WorkWanted& wanted, const Stretch& stretch) {
    // The rates are those of the round that these rows would have had under a barrier.
    const int64_t all_steps = chain_.target_tokens / step_tokens();
    const int64_t place = stretch.first_row / (plan_.recipe.rows_per_step * plan_.recipe.steps) * plan_.recipe.steps;
    const RoundStart start{0, std::max<int64_t>(0, std::min(place, all_steps - stretch.steps))};
    TrainJob job{.model = model_at(chain_.head),
                 .seed = seed_at(stretch.first_row),
                 .rate_scales = Schedule(plan_.recipe, plan_.model.context, chain_.target_tokens, start).rate_scales(0),
                 .optimiser = plan_.recipe.optimiser};
    job.rate_scales.resize(stretch.steps, double{job.rate_scales.back()});
    append_rows(job.rows, plan_.training, stretch.first_row, stretch.rows());
    const int64_t tokens = stretch.rows() * plan_.model.context;
    stream_.flights[wanted.unit] = {stretch, chain_.head.round, wanted.speed,
                                    now_ + allowed_seconds(tokens, wanted.speed, stretch.times_overdue),
                                    wanted.newcomer};
    decision_.offer = {std::move(job), chain_.head.round + 1, tokens};
  }

  void take_result(const ResultArrived& result) override {
    const auto found = stream_.flights.find(result.unit);
    if (found == stream_.flights.end()) return;
    Flight& flight = found->second;
    if (!flight.delta.empty()) decision_.released.push_back(flight.delta);
    flight.delta = decision_.kept.emplace_back(result.blobs.at("delta"));
    HeldDeltas& buffer = chain_.deltas.contains(result.unit) ? chain_.deltas : stream_.waiting;
    buffer[result.unit] = {flight.delta, flight.stretch.rows() * plan_.model.context, result.doubted, result.scale};
    look_at_round();
  }

  void end_flight(int64_t unit) {
    if (const std::string& delta = stream_.flights.at(unit).delta; !delta.empty()) decision_.released.push_back(delta);
    stream_.waiting.erase(unit);
    chain_.deltas.erase(unit);
    stream_.flights.erase(unit);
  }

  void lose(int64_t unit) override {
    if (!stream_.flights.contains(unit)) return;
    stream_.returned.push_back(stream_.flights.at(unit).stretch);
    end_flight(unit);
  }

  void lay_out_round() override {
    while (!stream_.flights.empty()) end_flight(stream_.flights.begin()->first);
    stream_ = {.next_row = chain_.head.folded_tokens / plan_.model.context};
  }

  void go_on_after(const Candidate& published) override {
    for (const auto& [unit, delta] : published.deltas) end_flight(unit);
    // What is left was doubted.
    while (!chain_.deltas.empty()) lose(chain_.deltas.begin()->first);
    for (const auto& [unit, flight] : std::map(stream_.flights)) {
      if (chain_.head.round - flight.round <= plan_.split.staleness) continue;
      decision_.withdrawn.push_back(unit);
      lose(unit);
    }
  }

  void close_round_if_ready() override {
    chain_.deltas.merge(stream_.waiting);
    const bool is_last = !has_rows() && chain_.deltas.size() == stream_.flights.size();
    if (chain_.deltas.empty() || (!is_last && share_of_round(chain_.deltas) < plan_.split.buffer)) return;
    if (!redo_if_all_are_doubted()) fold();
  }

  // Only once, so that no check can stall the project.
  bool redo_if_all_are_doubted() {
    bool all_redone = true;
    for (const auto& [unit, delta] : chain_.deltas) {
      if (!delta.doubted) return false;
      all_redone = all_redone && stream_.flights.at(unit).stretch.redone;
    }
    if (all_redone) return false;
    chain_.searched = false;
    while (!chain_.deltas.empty()) {
      const int64_t unit = chain_.deltas.begin()->first;
      stream_.flights.at(unit).stretch.redone = true;
      lose(unit);
    }
    return true;
  }

  // A buffer takes its share of a round's step.
  Job fold_job(const HeldDeltas& deltas) const override {
    AggregateJob job = std::get<AggregateJob>(ChainReducer::fold_job(deltas));
    job.rate *= std::min(longest_step, share_of_round(deltas));
    return job;
  }

  Stream stream_;
};

}  // namespace

int64_t updates_in_round(const SplitRules& split, int64_t volunteers) {
  return std::min(volunteers, static_cast<int64_t>(1 / split.buffer));
}

std::unique_ptr<Method> make_async(MethodConfig plan) {
  return std::make_unique<ChainMethod<AsyncTurn>>(std::move(plan));
}

}  // namespace lullwork
