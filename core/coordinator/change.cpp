#include "core/coordinator/change.h"

#include <algorithm>

#include "core/coordinator/health/divergence.h"
#include "core/coordinator/trash.h"

namespace lullwork {

Coordinator::Change::Change(Coordinator& coordinator, double uptime)
    : owner_(coordinator),
      ledger_(coordinator.ledger_),
      transaction_(ledger_.transaction()),
      rules_(ledger_.rules()),
      now_(coordinator.project_time(
          uptime, rules_.paused || coordinator.disk_full_ || !ledger_.health().damaged_blobs().empty())),
      may_bring_work_(rules_.orders != coordinator.orders_seen_) {}

Decision Coordinator::Change::tell_method(const Event& event) {
  const std::string state = ledger_.project().method_state;
  Decision decision = owner_.setup_.method->decide(state, event, now_);
  // The loss of an old blob does not reopen a project whose method is done.
  if (decision.progress && std::holds_alternative<BlobLost>(event))
    decision.progress->finished = ledger_.project().ending;
  if (decision.state != state) {
    ledger_.save_method_state(decision.state);
    ledger_.save_clock(now_);
    // An offer alone takes work away.
    may_bring_work_ = may_bring_work_ || !decision.offer || !decision.withdrawn.empty();
  }
  for (const OwnerJob& job : decision.jobs) ledger_.queue_job(job);
  may_bring_work_ = may_bring_work_ || !decision.jobs.empty();
  publish(decision);
  // Last, since the auditor may have more to tell the method.
  for (const int64_t task : decision.withdrawn) {
    close_lease(task, LeaseState::ended, no_longer_needed);
    auditor_.on_withdrawn(task);
  }
  for (const auto& [task, reason] : decision.suspects) auditor_.on_suspect(task, reason);
  if (!decision.heads.empty() || (decision.progress && decision.progress->finished)) auditor_.on_new_weights();
  return decision;
}

void Coordinator::Change::start_method() {
  ledger_.curve().fix_rows(owner_.setup_.curve_rows);
  if (ledger_.project().method_state.empty()) tell_method(Started{});
}

ResultArrived Coordinator::Change::result_of(const Lease& lease) const {
  const Result result = open_result(lease.result, owner_.setup_.succession.name()).message;
  ResultArrived arrived{.unit = lease.task, .scores = result.scores};
  for (const auto& [name, blob] : result.blobs) arrived.blobs[name] = blob.hash;
  return arrived;
}

bool Coordinator::Change::has_inputs_of(const Job& job) const {
  return std::ranges::all_of(input_blobs(job), [&](const std::string& hash) { return owner_.setup_.blobs.has(hash); });
}

void Coordinator::Change::lose_unit(int64_t unit, LeaseState state, const std::string& reason) {
  if (const std::optional<Lease> lease = close_lease(unit, state, reason)) auditor_.on_lost(*lease);
  remark(formatted("Unit {}: {}", unit, reason));
}

void Coordinator::Change::drop_open_work(const std::string& reason) {
  auditor_.on_rollback();
  for (const int64_t unit : ledger_.active_units()) lose_unit(unit, LeaseState::ended, reason);
  ledger_.clear_jobs();
  // The epoch comes from the clock, as a restore's does, so that neither can repeat an epoch of the other.
  ledger_.begin_epoch(1000 * wall_clock());
}

void Coordinator::Change::add_damage(const std::string& hash) {
  if (!ledger_.health().add_damage(hash)) return;
  remark(formatted("The blob {} is missing or damaged.", owner_.setup_.blobs.path_of(hash).string()));
  announce_order();
}

void Coordinator::Change::note_failure(const DeviceKey& device, const Release& release) {
  HealthLedger& health = ledger_.health();
  health.add_failure(device, release);
  if (release.not_finite && health.units_are_not_finite() && ledger_.active_units().empty()) remark_on_problem();
}

void Coordinator::Change::remark_on_problem() {
  ProjectStatus status{.round = ledger_.project().progress.round, .best = ledger_.curve().best()};
  ledger_.health().describe(status, /*units_are_out=*/false);
  remark(status.problem);
}

void Coordinator::Change::announce_order() {
  ledger_.count_order();
  may_bring_work_ = true;
}

void Coordinator::Change::save_traffic() {
  if (!traffic_saved_) ledger_.add_traffic(owner_.unsaved_);
  traffic_saved_ = true;
}

void Coordinator::Change::commit() {
  finish_if_settled();
  const std::vector<std::string> deletable =
      may_bring_work_ ? ledger_.blobs().collect(owner_.setup_.blobs) : std::vector<std::string>();
  if (may_bring_work_ && owner_.unsaved_ != Traffic{}) save_traffic();
  transaction_.commit();
  owner_.orders_seen_ = rules_.orders;
  if (traffic_saved_) owner_.unsaved_ = {};
  if (may_bring_work_) ++owner_.changes_;
  for (const DeviceKey& device : departed_) owner_.working_speeds_.erase(device);
  // Only now, when no state that names them can come back.
  for (const std::string& hash : deletable) move_to_trash(owner_.setup_.blobs, hash);
  for (const std::string& line : remarks_) owner_.setup_.log(line);
}

void Coordinator::Change::finish_if_settled() {
  const ProjectRecord project = ledger_.project();
  if (!project.ending || project.progress.finished || !auditor_.is_idle()) return;
  ledger_.mark_finished();
  auditor_.settle_credit();
  ledger_.advance_sequence();
  remark("The project is finished.");
  may_bring_work_ = true;
}

std::optional<Lease> Coordinator::Change::close_lease(int64_t unit, LeaseState state, const std::string& reason) {
  std::optional<Lease> lease = ledger_.find_lease(unit);
  if (!lease || (lease->state != LeaseState::active && lease->state != LeaseState::ended)) return std::nullopt;
  const bool was_active = lease->state == LeaseState::active;
  if (was_active) departed_.emplace_back(lease->volunteer, lease->device);
  lease->state = state;
  lease->reason = reason;
  ledger_.update_lease(*lease);
  return was_active ? lease : std::nullopt;
}

void Coordinator::Change::publish(const Decision& decision) {
  const auto publish_any = [&](const std::optional<std::string>& hash) {
    return hash ? std::optional(owner_.publish(*hash)) : std::nullopt;
  };
  for (const Rewind& rewind : decision.rewound) ledger_.rewind(rewind);
  for (const NewHead& head : decision.heads) {
    std::vector<BlobRef> base;
    base.reserve(head.base.size());
    for (const std::string& hash : head.base) base.push_back(owner_.publish(hash));
    ledger_.set_head(head.line, owner_.publish(head.weights), base, publish_any(head.update), head.listed);
    // A line may go back to weights that only an audit still holds.
    ledger_.blobs().keep(head.weights);
  }
  if (decision.progress) record_progress(*decision.progress, !decision.rewound.empty());
  for (const Measurement& measurement : decision.measurements) record_measurement(measurement);
  if (!decision.divergence.empty()) pause_for_divergence(decision.divergence);
  if (decision.sample) ledger_.save_sample(*decision.sample);
  if (decision.progress || !decision.heads.empty()) ledger_.advance_sequence();
  for (const std::string& hash : decision.kept) ledger_.blobs().hold_until_released(owner_.require_stored(hash));
  for (const std::string& hash : decision.released) ledger_.blobs().release(hash);
  for (const std::string& hash : decision.retired) ledger_.blobs().retire(hash);
}

void Coordinator::Change::record_progress(const Progress& progress, bool is_rollback) {
  if (!is_rollback) ledger_.count_progress(progress);
  if (progress.undone_rounds.empty() && !ledger_.controls({}).undone_rounds.empty()) ledger_.delete_undone_rounds();
  ledger_.save_progress(progress, now_);
}

void Coordinator::Change::record_measurement(const Measurement& measurement) {
  const LossPoint& point = measurement.point;
  if (point.loss >= ruined_loss)
    return pause_for_divergence(formatted("The held-out loss is not finite in round {}.", point.round));
  ledger_.curve().add(measurement);
  if (measurement.on_all_rows)
    return remark(formatted("Round {}: loss {:.4f} on all held-out rows.", point.round, point.loss));
  remark(
      formatted("Round {}: held-out loss {:.4f} after {} tokens.", point.round, point.loss, with_commas(point.tokens)));
  watch_for_divergence();
}

void Coordinator::Change::watch_for_divergence() {
  const int64_t first_round = ledger_.health().divergence().first_watched_round;
  const std::optional<LossPoint> lowest = ledger_.curve().lowest(first_round);
  if (!lowest) return;
  if (const auto reason = divergence_in(ledger_.curve().latest(first_round, lasting_measurements), *lowest))
    pause_for_divergence(*reason);
}

void Coordinator::Change::pause_for_divergence(const std::string& reason) {
  const DivergenceRecord before = ledger_.health().divergence();
  if (before.paused_itself && !before.reason.empty()) return;
  ledger_.health().save_divergence({reason, true, before.first_watched_round});
  ledger_.set_paused(true, "");
  announce_order();
  remark_on_problem();
}

}  // namespace lullwork
