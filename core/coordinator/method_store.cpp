#include "core/coordinator/method_store.h"

#include "core/coordinator/health/divergence_guard.h"

namespace lullwork {
namespace {

void save_head(ProjectContext& context, const NewHead& head) {
  std::vector<BlobRef> base;
  base.reserve(head.base.size());
  for (const Hash& hash : head.base) base.push_back(context.publish_blob(hash));
  const std::optional<BlobRef> update = head.update ? std::optional(context.publish_blob(*head.update)) : std::nullopt;
  context.ledger.lines().set_head(head.line, context.publish_blob(head.weights), base, update, head.listed);
  // A line may go back to weights that only an audit still holds.
  context.ledger.blobs().unretire(head.weights);
}

void save_metric(ProjectTransaction& transaction, const Metric& metric) {
  transaction.ledger().metrics().add(metric, transaction.setup().wall_clock());
}

// The first round is not timed, because it includes the wait for the first volunteer.
void begin_metrics_of_round(ProjectTransaction& transaction, const Progress& before, const Progress& progress) {
  transaction.ledger().metrics().delete_after(before.round);
  if (const std::optional<double> began = transaction.ledger().project().round_end(before.round))
    save_metric(transaction, {progress.round, "train/tokens_per_second",
                              static_cast<double>(progress.tokens - before.tokens) / (transaction.now() - *began)});
}

void save_progress(Ledger& ledger, const Progress& progress, bool is_rollback, double now) {
  if (!is_rollback) ledger.project().count_progress(progress);
  if (progress.undone_rounds.empty() && !ledger.project().undone_rounds().empty()) {
    ledger.curve().delete_undone();
    ledger.lines().delete_undone();
  }
  ledger.project().save_progress(progress, now);
}

void save_measurement(ProjectTransaction& transaction, const Measurement& measurement) {
  const LossPoint& point = measurement.point;
  if (point.loss >= diverged_loss)
    return DivergenceGuard(transaction).pause(formatted("The held-out loss is not finite in round {}.", point.round));
  transaction.ledger().curve().add(measurement);
  if (measurement.on_all_rows)
    return transaction.log_after_commit(
        formatted("Round {}: loss {:.4f} on all held-out rows.", point.round, point.loss));
  save_metric(transaction, {point.round, "held_out/loss", point.loss});
  transaction.log_after_commit(
      formatted("Round {}: held-out loss {:.4f} after {} tokens.", point.round, point.loss, with_commas(point.tokens)));
  DivergenceGuard(transaction).check_curve();
}

void save_outputs(ProjectTransaction& transaction, const Decision& decision) {
  Ledger& ledger = transaction.ledger();
  for (const Rewind& rewind : decision.rewound) {
    ledger.curve().rewind(rewind);
    ledger.project().forget_round_ends_after(rewind.round);
    ledger.lines().rewind(rewind);
  }
  for (const NewHead& head : decision.heads) save_head(transaction.context(), head);
  if (decision.progress) save_progress(ledger, *decision.progress, !decision.rewound.empty(), transaction.now());
  for (const Measurement& measurement : decision.measurements) save_measurement(transaction, measurement);
  for (const Metric& metric : decision.metrics) save_metric(transaction, metric);
  for (const std::string& line : decision.log) transaction.log_after_commit(line);
  if (!decision.divergence.empty()) DivergenceGuard(transaction).pause(decision.divergence, decision.advice);
  if (decision.sample) ledger.project().save_sample(*decision.sample);
  if (decision.progress || !decision.heads.empty()) ledger.project().advance_sequence();
  for (const Hash& hash : decision.kept) ledger.blobs().hold_until_released(transaction.context().require_stored(hash));
  for (const Hash& hash : decision.released) ledger.blobs().release(hash);
  for (const Hash& hash : decision.retired) ledger.blobs().retire(hash);
}

}  // namespace

Decision apply_method_event(ProjectTransaction& transaction, const Event& event) {
  Ledger& ledger = transaction.ledger();
  const ProjectRecord before = ledger.project().read();
  Decision decision = transaction.setup().method->decide(before.method_state, event, transaction.now());
  // The loss of an old blob does not reopen a project whose method is done.
  if (decision.progress && std::holds_alternative<BlobLost>(event))
    decision.progress->finished = before.method_finished;
  if (decision.state != before.method_state) {
    ledger.project().save_method_state(decision.state);
    ledger.project().save_clock(transaction.now());
    // An offer by itself only takes work away from the other devices.
    if (!decision.offer || !decision.withdrawn.empty()) transaction.announce_work();
  }
  for (const OwnerJob& job : decision.jobs) ledger.owner_jobs().push(job);
  if (!decision.jobs.empty()) transaction.announce_work();
  if (decision.progress && decision.progress->round > before.progress.round && decision.rewound.empty())
    begin_metrics_of_round(transaction, before.progress, *decision.progress);
  save_outputs(transaction, decision);
  return decision;
}

ResultArrived arrival_of(const Lease& lease, const ProjectSetup& setup) {
  const Result result = open_result(lease.result, setup.key_chain.name()).message;
  ResultArrived arrived{.unit = lease.task, .scores = result.scores};
  for (const auto& [name, blob] : result.blobs) arrived.blobs[name] = blob.hash;
  return arrived;
}

}  // namespace lullwork
