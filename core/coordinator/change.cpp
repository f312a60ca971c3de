#include "core/coordinator/change.h"

#include <algorithm>

#include "core/coordinator/trash.h"

namespace lullwork {

Coordinator::Change::Change(Coordinator& coordinator, double uptime)
    : owner_(coordinator),
      ledger_(coordinator.ledger_),
      transaction_(ledger_.transaction()),
      rules_(ledger_.rules()),
      now_(coordinator.project_time(uptime, rules_.paused || coordinator.disk_full_)),
      may_bring_work_(rules_.orders != coordinator.orders_seen_) {}

Decision Coordinator::Change::tell_method(const Event& event) {
  const std::string state = ledger_.project().method_state;
  Decision decision = owner_.setup_.method->decide(state, event, now_);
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
  for (const Rewind& rewind : decision.rewound) {
    for (const std::string& hash : ledger_.rewind(rewind)) ledger_.blobs().retire(hash);
  }
  for (const NewHead& head : decision.heads) {
    std::vector<BlobRef> base;
    base.reserve(head.base.size());
    for (const std::string& hash : head.base) base.push_back(owner_.publish(hash));
    ledger_.set_head(head.line, owner_.publish(head.weights), base, publish_any(head.update), head.listed);
    // A line may go back to weights that only an audit still holds.
    ledger_.blobs().keep(head.weights);
  }
  for (const Measurement& measurement : decision.measurements) {
    ledger_.add_measurement(measurement);
    if (measurement.point.loss >= ruined_loss) continue;
    remark(formatted("Round {}: held-out loss {:.4f} after {} tokens.", measurement.point.round, measurement.point.loss,
                     with_commas(measurement.point.tokens)));
  }
  if (decision.progress) ledger_.save_progress(*decision.progress, now_);
  if (decision.sample) ledger_.save_sample(*decision.sample);
  if (decision.progress || !decision.heads.empty()) ledger_.advance_sequence();
  for (const std::string& hash : decision.kept) ledger_.blobs().hold_until_released(owner_.require_stored(hash));
  for (const std::string& hash : decision.released) ledger_.blobs().release(hash);
  for (const std::string& hash : decision.retired) ledger_.blobs().retire(hash);
}

}  // namespace lullwork
