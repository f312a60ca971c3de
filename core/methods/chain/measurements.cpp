#include "core/methods/chain/measurements.h"

namespace lullwork {
namespace {

// The next aggregation may have to wait for a measurement. So after one that took longer than this, rounds go
// unmeasured until the owner's trainer has rested for some multiple of that time.
constexpr double slow_measurement_seconds = 20;
constexpr double rest_after_slow_measurement = 3;
// The sources share as many rows as the curve has, but each gets at least this many.
constexpr int64_t min_source_rows = 8;

}  // namespace

// These jobs run while volunteers train. The owner's jobs run in order, so these end before the next aggregation.
void ChainMeasurements::queue_for_head() {
  const bool is_last = chain_.all_rounds_done(transition_.config);
  if (!is_last && transition_.now < chain_.next_measurement) return;
  const ModelRef model = chain_.head.model(transition_.config);
  transition_.queue_curve_point({tags::evaluate}, model);
  const std::vector<NamedRows>& sources = transition_.config.held_out_sources;
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    const int64_t rows = std::max(min_source_rows, transition_.config.recipe.sample_rows / std::ssize(sources));
    transition_.queue({source_tag, {chain_.head.round, i}}, transition_.evaluation(model, sources[i].rows, rows));
  }
  if (!is_last && transition_.now >= chain_.next_sample) transition_.queue_sample(model);
}

void ChainMeasurements::record_head_loss(const OwnerJobDone& done) {
  RestorePoint& head = chain_.head;
  head.loss = loss_in(done);
  transition_.decision.measurements.push_back({main_line, {head.round, head.aggregated_tokens, loss_in(done)}});
  for (const std::string name : {"reward_margin", "reward_accuracy"}) {
    if (done.scores.contains(name))
      transition_.decision.metrics.push_back({head.round, "held_out/" + name, done.scores.at(name)});
  }
  if (done.seconds > slow_measurement_seconds)
    chain_.next_measurement = transition_.now + (rest_after_slow_measurement * done.seconds);
  if (chain_.all_rounds_done(transition_.config)) queue_last_jobs();
}

void ChainMeasurements::record_source_loss(const JobTag& tag, const OwnerJobDone& done) {
  const std::vector<NamedRows>& sources = transition_.config.held_out_sources;
  const int64_t index = tag.numbers.at(1);
  if (index < std::ssize(sources) && loss_in(done) < diverged_loss)
    transition_.decision.metrics.push_back({tag.numbers.at(0), "held_out/loss/" + sources[index].name, loss_in(done)});
}

void ChainMeasurements::record_sample(const OwnerJobDone& done) {
  chain_.next_sample = transition_.record_sample(done, transition_.now - chain_.last_job_done);
}

// The best round is the one that the owner gets, so the full measurement and the last sample are of that round.
void ChainMeasurements::queue_last_jobs() {
  const MethodConfig& config = transition_.config;
  const RestorePoint& best = chain_.best();
  if (best.loss && config.recipe.sample_rows >= row_count(config.held_out)) {
    transition_.decision.measurements.push_back({main_line, {best.round, best.aggregated_tokens, *best.loss}, true});
  } else {
    transition_.queue_full_evaluation(best.model(config), best.round, best.aggregated_tokens);
  }
  transition_.queue_sample(best.model(config));
}

}  // namespace lullwork
