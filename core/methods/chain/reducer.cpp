#include "core/methods/chain/reducer.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Where a round is one step, a sample and a measurement would take longer than the round.
constexpr int64_t steps_between_measurements = 25;

std::string line_of(int64_t part) { return part == 0 ? main_line : formatted("stage-{}", part); }

// A chain keeps the last two rounds that are multiples of 1, of 4, of 16 and so on, so that rounds thin out with age.
bool is_worth_keeping(int64_t round, int64_t latest) {
  for (int64_t spacing = 1; round % spacing == 0; spacing *= 4) {
    if (latest - round < 2 * spacing) return true;
  }
  return false;
}

}  // namespace

ChainReducer::ChainReducer(const MethodConfig& config, const StoredChain& stored, double now)
    : config_(config),
      transition_{config, now},
      chain_(stored.chain),
      history_(chain_.kept, chain_.undone, transition_.decision,
               [this](const Hash& hash) { return chain_.blobs().contains(hash); }) {}

Decision ChainReducer::reduce(const Event& event) {
  std::visit([&](const auto& typed) { on(typed); }, event);
  transition_.decision.state = encode_chain(chain_, work_state());
  return std::move(transition_.decision);
}

void ChainReducer::on(const Started& /*started*/) {
  chain_.target_tokens = schedule_for(config_.tokens).tokens();
  for (const Hash& hash : config_.first_parts.empty() ? std::vector{config_.first_weights} : config_.first_parts)
    chain_.head.blobs.emplace(part_name("weights", std::ssize(chain_.head.blobs)), hash);
  announce_head({});
  open_round();
  measure_head();
  report_progress(false);
}

void ChainReducer::on(const TimePassed& /*passed*/) {
  pass_time();
  check_round();
}

void ChainReducer::hand_out_after_last_round(const WorkWanted& /*wanted*/) {
  transition_.decision.reason = "All rounds are done, and the final model is being measured.";
}

void ChainReducer::on(const WorkWanted& wanted) {
  check_round();
  if (all_rounds_done()) {
    hand_out_after_last_round(wanted);
  } else {
    hand_out(wanted);
  }
}

void ChainReducer::on(const OwnerJobDone& done) {
  if (take_own_job(done)) return;
  const JobTag tag = JobTag::parse(done.tag);
  if (tag.word == tags::evaluate) {
    record_head_loss(done);
  } else if (tag.word == tags::sample) {
    measurements_.record_sample(done);
    // The last job of all is a sample.
    if (all_rounds_done()) report_progress(true);
  } else if (tag.word == ChainMeasurements::source_tag) {
    measurements_.record_source_loss(tag, done);
  } else if (tag.word == tags::full_evaluation) {
    transition_.record_full_evaluation(done);
  } else if (tag.word == tags::baseline) {
    chain_.trial_loss = loss_in(done);
  } else if (std::optional<PendingUpdate>& pending = chain_.pending; pending) {
    advance_pending(*pending, tag, done);
  }
  chain_.last_job_done = transition_.now;
}

void ChainReducer::on(const Extended& extension) {
  chain_.target_tokens = schedule_for(chain_.target_tokens + extension.tokens).tokens();
  on_extension();
  report_progress(false);
}

void ChainReducer::on(const RolledBack& rollback) {
  const std::optional<RestorePoint> target = history_.roll_back(chain_.head, rollback.round);
  if (!target) return;
  chain_.head = *target;
  chain_.trial_changes.clear();
  for (int64_t part = 0; part < std::ssize(chain_.head.parts()); ++part)
    transition_.decision.rewound.push_back({line_of(part), rollback.round});
  announce_head({});
  on(RoundRestarted{});
}

void ChainReducer::on(const RoundRestarted& restart) {
  discard_pending();
  if (restart.ends_project) chain_.target_tokens = chain_.head.steps_done * config_.step_tokens();
  if (restart.has_new_data) {
    for (std::vector<RestorePoint>* points : {&chain_.kept, &chain_.undone}) {
      for (RestorePoint& point : *points) point.loss.reset();
    }
    chain_.head.loss.reset();
    chain_.trial_changes.clear();
  }
  chain_.sought_harmful_deltas = false;
  chain_.trial_loss.reset();
  chain_.next_sample = 0;
  chain_.next_measurement = 0;
  open_round();
  measure_head();
  report_progress(false);
}

void ChainReducer::on(const BlobLost& lost) {
  history_.drop_rounds_that_need(lost.hash);
  report_progress(false);
}

void ChainReducer::on(const DroppedJobDone& dropped) {
  history_.retire_unless_needed(RestorePoint::from_outputs(dropped.blobs));
}

// The first weights and the best round stay, and so do the rounds that some volunteers are still fetching. The rounds
// that a rollback has set aside are the last to go.
void ChainReducer::on(const QuotaExceeded& /*exceeded*/) {
  const int64_t best = chain_.best().round;
  const auto oldest = std::ranges::find_if(
      chain_.kept, [&](const RestorePoint& point) { return point.round > 0 && point.round != best; });
  if (chain_.kept.end() - oldest > rounds_in_use()) {
    history_.drop_kept_if([round = oldest->round](const RestorePoint& point) { return point.round == round; });
  } else if (!chain_.undone.empty()) {
    history_.drop_undone();
  } else {
    return;
  }
  report_progress(false);
}

Schedule ChainReducer::schedule_for(int64_t tokens) const {
  return {config_.recipe, config_.model.context, tokens, {chain_.head.round, chain_.head.steps_done}};
}

int64_t ChainReducer::expected_rounds() const {
  // The open round may be short although others follow it.
  const RoundStart next{chain_.head.round + (all_rounds_done() ? 0 : 1), chain_.head.steps_done + round_steps()};
  return Schedule(config_.recipe, config_.model.context, chain_.target_tokens, next).rounds();
}

void ChainReducer::check_round() {
  if (!chain_.pending && !all_rounds_done()) close_round_if_ready();
}

void ChainReducer::aggregate() {
  const PendingUpdate& update = chain_.pending.emplace(PendingUpdate{chain_.results_to_aggregate()});
  transition_.queue({tags::aggregate}, aggregation_job(update.results));
}

Job ChainReducer::aggregation_job(const HeldResults& results) const {
  const RestorePoint& head = chain_.head;
  AggregateJob job{.weights = head.weights(),
                   .momentum_blob = head.find("momentum"),
                   .residual_blob = head.find("residual"),
                   .rate = config_.recipe.outer_rate,
                   .momentum = config_.recipe.outer_momentum};
  for (const auto& [unit, delta] : results) job.deltas.push_back({delta.blob, delta.tokens, delta.scale});
  return job;
}

StepJob ChainReducer::step_job(const HeldResults& gradients, Rows rows, int64_t bits) const {
  const RestorePoint& head = chain_.head;
  StepJob job{.shape = config_.model,
              .parts = head.parts(),
              .momentum_blob = head.find("momentum"),
              .exp_avg_sq_blob = head.find("squares"),
              .residual_blob = head.find("residual"),
              .rows = std::move(rows),
              .number = head.steps_done + 1,
              .rate_scale = schedule_for(chain_.target_tokens).rate_scales(head.round).at(0),
              .optimiser = config_.recipe.optimiser,
              .codes_updates = bits < 32};
  for (const auto& [unit, gradient] : gradients) job.gradients.push_back({gradient.blob, gradient.scale});
  return job;
}

void ChainReducer::record_head_loss(const OwnerJobDone& done) {
  measurements_.record_head_loss(done);
  end_early_if_stalled();
  if (all_rounds_done() || chain_.trial_rows > 0) return;
  trial_.choose_rows(done.seconds, round_steps() * config_.step_tokens());
  // The first baseline is measured while the crowd trains, so that the crowd need not wait for it later.
  if (tries_updates() && !chain_.pending) trial_.queue_baseline();
}

// Volunteers are at work on the open round already, so that becomes the last.
void ChainReducer::end_early_if_stalled() {
  const int64_t patience = config_.recipe.patience;
  // A round that only equals an earlier one is no improvement.
  const RestorePoint& latest_best = chain_.best();
  int64_t best = latest_best.round;
  for (const RestorePoint& point : chain_.kept) {
    if (point.loss && point.loss == latest_best.loss) best = std::min(best, point.round);
  }
  if (patience == 0 || all_rounds_done() || chain_.head.round - best < patience) return;
  const int64_t target = (chain_.head.steps_done + round_steps()) * config_.step_tokens();
  if (target >= chain_.target_tokens) return;
  chain_.target_tokens = target;
  transition_.decision.log.push_back(
      formatted("The held-out loss has not improved since round {}, so the project ends after this round.", best));
  report_progress(false);
}

void ChainReducer::advance_pending(PendingUpdate& update, const JobTag& tag, const OwnerJobDone& done) {
  if (tag.word == tags::aggregate) {
    record_aggregation(update, done);
  } else if (tag.word == tags::trial) {
    if (trial_.record_trial_loss(update, loss_in(done))) publish_or_aggregate_again(update);
  } else if (tag.word == UpdateTrial::single_delta_tag) {
    if (trial_.record_single_loss(update, tag.numbers.at(0), loss_in(done))) publish_or_aggregate_again(update);
  }
}

void ChainReducer::record_aggregation(PendingUpdate& update, const OwnerJobDone& done) {
  if (transition_.pause_if_diverged(done)) {
    discard_pending();
    for (const auto& [unit, result] : HeldResults(chain_.results)) requeue(unit);
    return;
  }
  update.blobs = done.blobs;
  if (tries_updates()) {
    trial_.begin(update);
  } else {
    publish_or_aggregate_again(update);
  }
}

// The trial or an audit may have ruled on a result since the aggregation was queued.
void ChainReducer::publish_or_aggregate_again(const PendingUpdate& update) {
  if (update.results == chain_.results_to_aggregate()) {
    // Publishing destroys the pending update, so it works on a copy.
    publish(PendingUpdate(update));
  } else {
    discard_pending();
  }
  check_round();
}

void ChainReducer::discard_pending() {
  const std::optional<PendingUpdate> discarded = std::exchange(chain_.pending, std::nullopt);
  if (discarded) history_.retire_unless_needed(RestorePoint::from_outputs(discarded->blobs));
}

void ChainReducer::publish(const PendingUpdate& update) {
  if (tries_updates()) {
    trial_.advance_baseline(update);
  } else {
    chain_.trial_loss.reset();
  }
  RestorePoint next = RestorePoint::from_outputs(update.blobs);
  next.round = chain_.head.round + 1;
  next.aggregated_tokens = chain_.head.aggregated_tokens;
  for (const auto& [unit, result] : update.results) next.aggregated_tokens += result.tokens;
  next.steps_done = steps_done_at(next.aggregated_tokens);
  transition_.decision.metrics = round_metrics(next.round, update.results, config_.recipe.optimiser,
                                               schedule_for(chain_.target_tokens).rate_scales(chain_.head.round));
  chain_.kept.push_back(std::exchange(chain_.head, next));
  chain_.pending.reset();
  chain_.sought_harmful_deltas = false;

  history_.drop_undone();
  history_.drop_kept_if([&, best = chain_.best().round](const RestorePoint& point) {
    return point.round != best && next.round - point.round > rounds_in_use() &&
           !is_worth_keeping(point.round, next.round);
  });
  announce_head(update.blobs);
  continue_after(update);
  if (results_are_deltas() || all_rounds_done() || next.round % steps_between_measurements == 0) measure_head();
  report_progress(false);
}

void ChainReducer::announce_head(const NamedBlobs& updates) {
  const std::vector<Hash> parts = chain_.head.parts();
  for (int64_t part = 0; part < std::ssize(parts); ++part) {
    NewHead head{.line = line_of(part), .weights = parts[part], .base = config_.base, .listed = parts.size() == 1};
    if (const auto update = updates.find(part_name("update", part)); update != updates.end())
      head.update = update->second;
    transition_.decision.heads.push_back(std::move(head));
  }
}

void ChainReducer::report_progress(bool finished) {
  history_.report(
      {chain_.head.round, expected_rounds(), chain_.head.aggregated_tokens, chain_.target_tokens, finished});
}

}  // namespace lullwork
