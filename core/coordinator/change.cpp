#include "core/coordinator/change.h"

namespace lullwork {

Coordinator::Change::Change(Coordinator& coordinator, double uptime)
    : owner_(coordinator),
      ledger_(coordinator.ledger_),
      transaction_(ledger_.transaction()),
      rules_(ledger_.rules()),
      now_(coordinator.project_time(uptime, rules_.paused)),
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
  for (const int64_t unit : decision.withdrawn)
    close_lease(unit, LeaseState::ended, "Its result was no longer needed.");
  for (const OwnerJob& job : decision.jobs) ledger_.queue_job(job);
  may_bring_work_ = may_bring_work_ || !decision.jobs.empty();
  publish(decision);
  return decision;
}

void Coordinator::Change::start_method() {
  if (ledger_.project().method_state.empty()) tell_method(Started{});
}

void Coordinator::Change::lose_unit(int64_t unit, LeaseState state, const std::string& reason) {
  if (close_lease(unit, state, reason)) tell_method(UnitLost{unit});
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
  if (may_bring_work_ && owner_.unsaved_ != Traffic{}) save_traffic();
  transaction_.commit();
  owner_.orders_seen_ = rules_.orders;
  if (traffic_saved_) owner_.unsaved_ = {};
  if (may_bring_work_) ++owner_.changes_;
  for (const DeviceKey& device : departed_) owner_.working_speeds_.erase(device);
  // Only now, when no state that names them can come back.
  for (const std::string& hash : retired_) owner_.setup_.blobs.remove(hash);
  for (const std::string& line : remarks_) owner_.setup_.log(line);
}

bool Coordinator::Change::close_lease(int64_t unit, LeaseState state, const std::string& reason) {
  std::optional<Lease> lease = ledger_.find_lease(unit);
  if (!lease || (lease->state != LeaseState::active && lease->state != LeaseState::ended)) return false;
  const bool was_active = lease->state == LeaseState::active;
  if (was_active) departed_.emplace_back(lease->volunteer, lease->device);
  lease->state = state;
  lease->reason = reason;
  ledger_.update_lease(*lease);
  return was_active;
}

void Coordinator::Change::publish(const Decision& decision) {
  const auto publish_any = [&](const std::optional<std::string>& hash) {
    return hash ? std::optional(owner_.publish(*hash)) : std::nullopt;
  };
  for (const NewHead& head : decision.heads) {
    std::vector<BlobRef> base;
    base.reserve(head.base.size());
    for (const std::string& hash : head.base) base.push_back(owner_.publish(hash));
    ledger_.set_head(head.line, owner_.publish(head.weights), base, publish_any(head.update));
  }
  for (const Measurement& measurement : decision.measurements) {
    ledger_.add_measurement(measurement);
    remark(formatted("Round {}: held-out loss {:.4f} after {} tokens.", measurement.point.round, measurement.point.loss,
                     with_commas(measurement.point.tokens)));
  }
  if (decision.progress) ledger_.save_progress(*decision.progress, now_);
  if (decision.sample) ledger_.save_sample(*decision.sample);
  if (decision.progress && decision.progress->finished) remark("The project is finished.");
  if (decision.progress || !decision.heads.empty()) ledger_.advance_sequence();
  for (const std::string& hash : decision.retired) {
    ledger_.unpublish_blob(hash);
    retired_.push_back(hash);
  }
}

}  // namespace lullwork
