#include "core/coordinator/coordinator.h"

#include <algorithm>

#include "core/coordinator/admin/admin_handler.h"
#include "core/coordinator/dispatch.h"
#include "core/coordinator/trust/auditor.h"

namespace lullwork {
namespace {

constexpr size_t large_state_bytes = 20'000;

}  // namespace

Coordinator::Coordinator(ProjectSetup setup, Role role) : context_(std::move(setup)) {
  if (role == Role::server) start_serving();
}

void Coordinator::start_serving() {
  admission_.end_rehearsals();
  Ledger& ledger = context_.ledger;
  ProjectTransaction transaction(context_, 0);
  start_method(transaction);
  // The owner may have lowered the learning rates.
  ledger.failures().forget_not_finite();
  ledger.project().mark_served();
  // Volunteers that backed off during the outage need time to come back.
  ledger.leases().extend_active(transaction.now() + context_.setup.lease_seconds);
  // The owner may have renamed the project.
  ledger.project().advance_sequence();
  transaction.commit();
  // Recent devices get their seats back, because they have the weights already. Any other would need a snapshot.
  const int64_t round = ledger.project().round();
  for (const DeviceKey& device : ledger.leases().recent_devices(4 * max_seats)) {
    if (context_.seating.ask(device, round, 0) > 0) context_.seating.leave(device);
  }
}

AdminResult Coordinator::execute(const AdminCommand& command, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  AdminResult result = execute_admin_command(transaction, command);
  transaction.commit();
  return result;
}

void Coordinator::begin_epoch(int64_t minimum) {
  ProjectTransaction transaction(context_, 0);
  // The volunteers may have settled these units with the original project since, and will not come back for them.
  for (const int64_t unit : context_.ledger.leases().active_units())
    end_lease(transaction, unit, LeaseState::ended, "The project was restored from a backup.");
  context_.ledger.project().begin_epoch(minimum);
  transaction.commit();
}

LeaseOutcome Coordinator::lease(const FromVolunteer<LeaseRequest>& request, double uptime) {
  LeaseOutcome outcome;
  try {
    outcome = issuer_.answer(request, uptime);
  } catch (const DamagedBlob& damaged) {
    // The project is paused from now on, so the second try needs no blob.
    damage_.record(damaged.hash(), uptime);
    outcome = issuer_.answer(request, uptime);
  }
  outcome.answer.manifest = manifest();
  return outcome;
}

void Coordinator::tick(double uptime) {
  context_.devices.forget_silent(uptime);
  if (context_.disk.check()) ++context_.changes;
  quota_.enforce(uptime);
  ProjectTransaction transaction(context_, uptime);
  leases_.end_overdue(transaction);
  context_.seating.pass_time(context_.ledger.leases().active_devices(), uptime);
  Auditor(transaction).on_time(referee_is_expected());
  // A tick follows every change, and a large crowd's state takes milliseconds to read and write.
  if (uptime >= next_time_event_) {
    const size_t state_bytes = tell_method(transaction, TimePassed{}).state.size();
    next_time_event_ = state_bytes > large_state_bytes ? uptime + 1 : 0;
  }
  if (!context_.disk.is_full()) transaction.save_traffic();
  transaction.commit();
}

// Once the method is done, the project's end waits for a referee's PC only while one is online.
bool Coordinator::referee_is_expected() const {
  const VolunteerTable& volunteers = context_.ledger.volunteers();
  const auto is_referee = [&](const PublicKey& key) { return volunteers.reputation_of(key).referee; };
  return volunteers.has_referee() && (!context_.ledger.project().read().method_finished ||
                                      std::ranges::any_of(context_.volunteers_online(), is_referee));
}

void Coordinator::finish_job(int64_t id, const OwnerJobDone& done, double uptime,
                             const std::optional<Fingerprint>& update) {
  Ledger& ledger = context_.ledger;
  ProjectTransaction transaction(context_, uptime);
  // A rollback may have dropped the job meanwhile.
  const bool is_wanted = ledger.owner_jobs().remove(id);
  for (const auto& [name, hash] : done.blobs) {
    const BlobRef blob = context_.require_stored(hash);
    if (is_wanted) ledger.blobs().unretire(hash);
    // An update that the method never publishes is deleted at the end of the round.
    if (name.starts_with("update")) ledger.blobs().hold(blob, 0, ledger.project().round() + 1);
  }
  if (update && is_wanted) ledger.results().add_update(*update);
  transaction.announce_work();
  tell_method(transaction, is_wanted ? Event(done) : DroppedJobDone{done.blobs});
  transaction.commit();
}

std::optional<Lease> Coordinator::next_replay(double uptime) {
  if (!context_.ledger.damage().empty()) return std::nullopt;
  ProjectTransaction transaction(context_, uptime);
  std::optional<Lease> lease = Auditor(transaction).next_server_replay();
  transaction.commit();
  return lease;
}

bool Coordinator::finish_replay(int64_t task, const Replays& replays, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  const bool needs_second = Auditor(transaction).on_server_replayed(task, replays);
  transaction.commit();
  return needs_second;
}

void Coordinator::decline_replay(int64_t task, const std::string& reason, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  Auditor(transaction).on_server_declined(task, reason);
  transaction.commit();
}

ProjectStatus Coordinator::status() {
  const ProjectSetup& setup = context_.setup;
  ProjectStatus status = read_status(context_.ledger, setup.current_description(), setup.workload);
  setup.method->describe(context_.ledger.project().read().method_state, status);
  if ((context_.disk.is_full() || quota_.is_exceeded()) && status.state == ProjectState::training) {
    status.state = ProjectState::paused;
    status.problem = context_.disk.is_full()
                         ? "The project is paused until its disk has room."
                         : "The project is paused, because it needs more than server.disk_gb allows.";
  }
  status.bytes_up += context_.unsaved_traffic.bytes_up;
  status.bytes_down += context_.unsaved_traffic.bytes_down;
  status.rejected += context_.unsaved_traffic.rejected;
  return status;
}

CreditReport Coordinator::credit_report(const PublicKey& volunteer, int64_t first_unit) const {
  CreditReport report = context_.ledger.credit().report(volunteer, first_unit);
  if (!context_.setup.trust.checks && report.standing == Standing::probation) report.standing = Standing::trusted;
  return report;
}

void Coordinator::count_traffic(const Traffic& traffic) {
  context_.unsaved_traffic.bytes_up += traffic.bytes_up;
  context_.unsaved_traffic.bytes_down += traffic.bytes_down;
  context_.unsaved_traffic.rejected += traffic.rejected;
}

}  // namespace lullwork
