#include "core/coordinator/coordinator.h"

#include <algorithm>

#include "core/coordinator/change.h"
#include "core/net/web_client.h"

namespace lullwork {
namespace {

// A device that has been silent this long no longer has rows kept for it.
constexpr double presence_seconds = 5;
// Hashing a larger blob would hold the coordinator's lock too long. It is checked before it is sent all the same.
constexpr int64_t quickly_hashed_bytes = 8 << 20;

}  // namespace

Coordinator::Coordinator(ProjectSetup setup, Role role)
    : setup_(std::move(setup)), ledger_(setup_.ledger), clock_(ledger_.project().clock) {
  if (role == Role::visitor) return;
  end_rehearsals();
  Change change(*this, 0);
  change.start_method();
  // The owner may have lowered the learning rates.
  ledger_.health().forget_not_finite();
  ledger_.mark_served();
  // Volunteers that backed off during the outage need time to come back.
  ledger_.extend_active_leases(change.now() + setup_.lease_seconds);
  // The owner may have renamed the project.
  ledger_.advance_sequence();
  change.commit();
  // They have the weights already, and others would each need a snapshot.
  const int64_t round = ledger_.project().progress.round;
  for (const DeviceKey& device : ledger_.recent_devices()) {
    if (seating_.ask(device, round, 0) > 0) seating_.leave(device);
  }
}

double Coordinator::project_time(double uptime, bool paused) {
  // Another process may have paused or resumed it at any time since the last look.
  if (!paused && !paused_) clock_ += uptime - uptime_;
  uptime_ = uptime;
  paused_ = paused;
  return clock_;
}

// A unit states the sizes of its inputs, and a volunteer refuses a project that states a wrong one.
BlobRef Coordinator::publish(const std::string& hash) {
  const Path file = setup_.blobs.path_of(hash);
  BlobRef blob{hash, size_or_zero(file)};
  const std::optional<int64_t> known_size = ledger_.blobs().published_size(hash);
  if (blob.bytes == 0 || blob.bytes != known_size.value_or(blob.bytes)) throw DamagedBlob(file);
  if (known_size) return blob;
  if (blob.bytes <= quickly_hashed_bytes) setup_.blobs.require_sound({hash});
  ledger_.blobs().publish(blob);
  return blob;
}

// A blob is stored before the books hear of it, and an older one with the same content may be deleted in between.
BlobRef Coordinator::require_stored(const std::string& hash) const {
  if (!setup_.blobs.has(hash)) fail("The blob {} was deleted just as it arrived.", hash);
  return {hash, size_or_zero(setup_.blobs.path_of(hash))};
}

bool Coordinator::renew(const FromVolunteer<ProgressReport>& report, double uptime) {
  // First, since the owner may be closing the lease from another process.
  Change change(*this, uptime);
  Lease lease = lease_of(report.volunteer, report.message.unit);
  if (lease.state != LeaseState::active) return false;
  if (report.message.progress > lease.progress) {
    lease.progress = report.message.progress;
    lease.deadline = std::max(lease.deadline, std::min(lease.ceiling, change.now() + setup_.lease_seconds));
    ledger_.update_lease(lease);
    ledger_.save_clock(change.now());
    change.commit();
  }
  return true;
}

void Coordinator::release(const FromVolunteer<Release>& release, double uptime) {
  idle_.erase({release.volunteer, release.message.device});
  seating_.leave({release.volunteer, release.message.device});
  if (const std::optional<int64_t> held = ledger_.active_unit(release.volunteer, release.message.device)) {
    Change change(*this, uptime);
    const std::string& failure = release.message.failure;
    change.lose_unit(*held, LeaseState::ended,
                     failure.empty() ? "It was handed back." : "Its device failed, and says: " + failure);
    if (!failure.empty()) change.note_failure({release.volunteer, release.message.device}, release.message);
    change.commit();
  }
}

Lease Coordinator::lease_of(const std::string& volunteer, int64_t unit) const {
  std::optional<Lease> lease = ledger_.find_lease(unit);
  if (!lease) throw Refusal(refused::not_found, formatted("There is no unit {}.", unit));
  if (lease->volunteer != volunteer)
    throw Refusal(refused::not_your_lease, formatted("Unit {} is leased to somebody else.", unit));
  return std::move(*lease);
}

std::string Coordinator::accept(const FromVolunteer<Result>& result, const std::string& envelope, double uptime,
                                const Fingerprint& fingerprint) {
  Change change(*this, uptime);
  Lease lease = lease_of(result.volunteer, result.message.unit);
  if (lease.state == LeaseState::accepted || lease.state == LeaseState::rejected)
    return settled_receipt(lease, envelope);
  const bool late = lease.state == LeaseState::ended;
  for (const auto& [name, blob] : result.message.blobs)
    ledger_.blobs().hold(require_stored(blob.hash), lease.task, late ? 0 : lease.round);
  lease.state = LeaseState::accepted;
  lease.result = envelope;
  const bool checked = setup_.trust.checks || ledger_.trust().find_audit(lease.task);
  lease.receipt = sign(setup_.key, Receipt{lease.unit, lease.volunteer, result_hash(envelope), lease.tokens,
                                           checked ? "pending" : "earned", late});
  ledger_.update_lease(lease);
  if (!late) ledger_.health().note_result({lease.volunteer, lease.device});
  if (checked) {
    change.auditor().on_result(lease, fingerprint, late);
  } else {
    ledger_.earn_credit(lease.unit);
    if (!late) change.tell_method(change.result_of(lease));
  }
  change.commit();
  // It will ask again in a moment, so the next cut should count on it.
  if (!late) {
    if (const auto working = working_speeds_.extract({lease.volunteer, lease.device}))
      idle_[working.key()] = {working.mapped(), uptime, false, change.auditor().is_trusted(lease.volunteer)};
  }
  return lease.receipt;
}

Verdicts Coordinator::verdicts(const std::string& volunteer, int64_t first_unit) const {
  Verdicts verdicts = ledger_.verdicts(volunteer, first_unit);
  if (!setup_.trust.checks && verdicts.standing == name_of(Standing::probation))
    verdicts.standing = name_of(Standing::trusted);
  return verdicts;
}

void Coordinator::reject(int64_t unit, const std::string& reason, double uptime) {
  Change change(*this, uptime);
  change.lose_unit(unit, LeaseState::rejected, reason);
  change.commit();
}

void Coordinator::tick(double uptime) {
  std::erase_if(idle_, [&](const auto& entry) { return entry.second.last_seen + presence_seconds < uptime; });
  watch_free_space();
  keep_to_quota(uptime);
  Change change(*this, uptime);
  for (const int64_t unit : ledger_.overdue_units(change.now())) {
    // Or devices that take work and never do it could fill all the seats.
    if (const std::optional<Lease> lease = ledger_.find_lease(unit)) seating_.leave({lease->volunteer, lease->device});
    change.lose_unit(unit, LeaseState::ended, "Its lease ran out.");
  }
  seating_.pass_time(ledger_.devices_at_work(), uptime);
  // The end waits for a referee only while one is there.
  const auto is_referee = [&](const std::string& key) { return ledger_.trust().reputation_of(key).referee; };
  change.auditor().on_time(ledger_.trust().has_referee() &&
                           (!ledger_.project().ending || std::ranges::any_of(volunteers_present(), is_referee)));
  change.tell_method(TimePassed{});
  if (unsaved_ != Traffic{} && !disk_full_) change.save_traffic();
  change.commit();
}

void Coordinator::finish_job(int64_t id, const OwnerJobDone& done, double uptime,
                             const std::optional<Fingerprint>& update) {
  Change change(*this, uptime);
  // A rollback may have dropped it meanwhile.
  const bool is_wanted = ledger_.remove_job(id);
  for (const auto& [name, hash] : done.blobs) {
    const BlobRef blob = require_stored(hash);
    if (is_wanted) ledger_.blobs().keep(hash);
    // It may never be published.
    if (name.starts_with("update")) ledger_.blobs().hold(blob, 0, ledger_.project().progress.round + 1);
  }
  if (update && is_wanted) ledger_.trust().add_update(*update);
  change.note_work();
  change.tell_method(is_wanted ? Event(done) : DroppedJobDone{done.blobs});
  change.commit();
}

std::optional<Lease> Coordinator::next_replay(double uptime) {
  if (!damaged_blobs().empty()) return std::nullopt;
  Change change(*this, uptime);
  std::optional<Lease> lease = change.auditor().replay_for_server();
  change.commit();
  return lease;
}

bool Coordinator::finish_replay(int64_t task, const std::optional<Replays>& replays, const std::string& why_not,
                                double uptime) {
  Change change(*this, uptime);
  const bool wants_second = change.auditor().on_replayed(task, replays, why_not);
  change.commit();
  return wants_second;
}

const std::string& Coordinator::manifest() {
  const ProjectRecord project = ledger_.project();
  if (project.sequence != manifest_sequence_) {
    // A mirror serves whoever asks.
    const std::vector<std::string> mirrors = is_invite_only() ? std::vector<std::string>() : setup_.mirrors;
    manifest_ = sign_manifest(
        setup_.key, {project.epoch, project.sequence, setup_.description.name, setup_.model, project.progress.finished,
                     ledger_.listed_lines(), setup_.hub, mirrors, origin_of(setup_.bucket.url), setup_.workload.share,
                     setup_.method->splits_units(), setup_.description.oldest_client});
    manifest_sequence_ = project.sequence;
  }
  return manifest_;
}

ProjectStatus Coordinator::status() {
  ProjectStatus status = ledger_.status(setup_.description, setup_.workload);
  setup_.method->describe(ledger_.project().method_state, status);
  if ((disk_full_ || over_quota_) && status.state == "training") {
    status.state = "paused";
    status.problem = disk_full_ ? "The project is paused until its disk has room."
                                : "The project is paused, because it needs more than server.disk_gb allows.";
  }
  status.bytes_up += unsaved_.bytes_up;
  status.bytes_down += unsaved_.bytes_down;
  status.rejected += unsaved_.rejected;
  return status;
}

void Coordinator::count(const Traffic& traffic) {
  unsaved_ = {unsaved_.bytes_up + traffic.bytes_up, unsaved_.bytes_down + traffic.bytes_down,
              unsaved_.rejected + traffic.rejected};
}

std::string settled_receipt(const Lease& lease, const std::string& envelope) {
  if (lease.state == LeaseState::accepted && result_hash(lease.result) == result_hash(envelope)) return lease.receipt;
  throw Refusal(refused::already_settled, lease.state == LeaseState::accepted
                                              ? formatted("Unit {} already has another result.", lease.unit)
                                              : formatted("Unit {} was rejected. {}", lease.unit, lease.reason));
}

}  // namespace lullwork
