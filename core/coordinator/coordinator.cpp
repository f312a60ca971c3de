#include "core/coordinator/coordinator.h"

#include "core/coordinator/change.h"

namespace lullwork {
namespace {

// A device that has been silent this long no longer has rows kept for it.
constexpr double presence_seconds = 5;
// Progress renews a lease for at most this many times its expected length, and this many lease periods more.
constexpr double ceiling_durations = 3;
constexpr double ceiling_periods = 10;

std::string pause_sentence(const Rules& rules) {
  return rules.pause_reason.empty() ? "The owner has paused this project."
                                    : "The owner has paused this project: " + rules.pause_reason;
}

}  // namespace

Coordinator::Coordinator(ProjectSetup setup, Role role)
    : setup_(std::move(setup)), ledger_(setup_.ledger), clock_(ledger_.project().clock) {
  if (role == Role::visitor) return;
  Change change(*this, 0);
  change.start_method();
  ledger_.mark_served();
  // Volunteers that backed off during the outage need time to come back.
  ledger_.extend_active_leases(change.now() + setup_.lease_seconds);
  // The owner may have renamed the project.
  ledger_.advance_sequence();
  change.commit();
}

double Coordinator::project_time(double uptime, bool paused) {
  // Another process may have paused or resumed it at any time since the last look.
  if (!paused && !paused_) clock_ += uptime - uptime_;
  uptime_ = uptime;
  paused_ = paused;
  return clock_;
}

LeaseOutcome Coordinator::lease(const FromVolunteer<LeaseRequest>& request, double uptime) {
  const DeviceKey device{request.volunteer, request.message.device};
  const double speed = request.message.tokens_per_second;
  Change change(*this, uptime);
  if (const std::optional<int64_t> held = ledger_.active_unit(device.first, device.second)) {
    change.lose_unit(*held, LeaseState::ended, "Its device asked for other work.");
  }
  LeaseOutcome outcome = find_work(request, change);
  change.commit();

  const auto was_idle = idle_.extract(device);
  if (outcome.answer.unit) working_speeds_[device] = speed;
  if (outcome.worth_waiting) idle_[device] = {speed, uptime + request.message.wait_seconds, outcome.answer.paused};
  // A device hears of a pause at once, and waits only after that.
  if (outcome.answer.paused && !(was_idle && was_idle.mapped().told_of_pause)) outcome.worth_waiting = false;
  outcome.answer.manifest = manifest();
  return outcome;
}

LeaseOutcome Coordinator::find_work(const FromVolunteer<LeaseRequest>& request, Change& change) {
  if (ledger_.project().progress.finished) return {{.reason = "The project is finished."}};
  if (const std::optional<Refusal> refusal = why_not_admitted(request.volunteer, change.rules()))
    return {{.reason = refusal->what(), .refusal = refusal->code()}};
  if (change.rules().paused) return {{.reason = pause_sentence(change.rules()), .paused = true}, true};

  const int64_t unit = ledger_.next_unit_id();
  const Decision decision = change.tell_method(WorkWanted{
      unit, request.message.tokens_per_second, speeds_of_others({request.volunteer, request.message.device})});
  LeaseOutcome outcome{{.reason = decision.reason, .too_slow = decision.too_slow},
                       !decision.offer && !decision.too_slow};
  if (decision.offer) {
    outcome.answer.unit = issue(request, unit, *decision.offer, change.now());
    outcome.answer.wants_profile = !roster_.enrol(request.volunteer);
  }
  return outcome;
}

std::vector<double> Coordinator::speeds_of_others(const DeviceKey& device) const {
  std::vector<double> speeds;
  for (const auto& [key, other] : idle_) {
    if (key != device) speeds.push_back(other.speed);
  }
  return speeds;
}

std::string Coordinator::issue(const FromVolunteer<LeaseRequest>& request, int64_t unit, const Offer& offer,
                               double now) {
  const double expected_seconds = static_cast<double>(offer.tokens) / request.message.tokens_per_second;
  ledger_.add_lease(
      {.unit = unit,
       .volunteer = request.volunteer,
       .device = request.message.device,
       .round = offer.round,
       .tokens = offer.tokens,
       .job = offer.job,
       .deadline = now + setup_.lease_seconds,
       .ceiling = now + (ceiling_durations * expected_seconds) + (ceiling_periods * setup_.lease_seconds)});
  Unit issued{unit,         ledger_.project().epoch, request.volunteer, offer.round,
              offer.tokens, setup_.lease_seconds,    offer.job};
  for (const std::string& hash : input_blobs(offer.job)) issued.inputs.push_back(publish(hash));
  return sign(setup_.key, issued);
}

BlobRef Coordinator::publish(const std::string& hash) {
  if (!setup_.blobs.has(hash))
    fail<DamagedProject>("The project's blob {} is missing. Restore it from a backup.",
                         setup_.blobs.path_of(hash).string());
  ledger_.publish_blob(hash);
  return {hash, static_cast<int64_t>(std::filesystem::file_size(setup_.blobs.path_of(hash)))};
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
  if (const std::optional<int64_t> held = ledger_.active_unit(release.volunteer, release.message.device)) {
    Change change(*this, uptime);
    change.lose_unit(*held, LeaseState::ended, "It was handed back.");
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

std::string Coordinator::accept(const FromVolunteer<Result>& result, const std::string& envelope, double uptime) {
  Change change(*this, uptime);
  Lease lease = lease_of(result.volunteer, result.message.unit);
  if (lease.state == LeaseState::accepted || lease.state == LeaseState::rejected)
    return settled_receipt(lease, envelope);
  const bool late = lease.state == LeaseState::ended;
  lease.state = LeaseState::accepted;
  lease.result = envelope;
  lease.receipt =
      sign(setup_.key, Receipt{lease.unit, lease.volunteer, result_hash(envelope), lease.tokens, "earned", late});
  ledger_.update_lease(lease);
  ledger_.credit(lease.volunteer, lease.tokens);
  if (!late) {
    ResultArrived arrived{.unit = lease.unit, .scores = result.message.scores};
    for (const auto& [name, blob] : result.message.blobs) arrived.blobs[name] = blob.hash;
    change.tell_method(arrived);
  }
  change.commit();
  // It will ask again in a moment, so the next cut should count on it.
  if (!late) {
    if (const auto working = working_speeds_.extract({lease.volunteer, lease.device}))
      idle_[working.key()] = {working.mapped(), uptime};
  }
  return lease.receipt;
}

void Coordinator::reject(int64_t unit, const std::string& reason, double uptime) {
  Change change(*this, uptime);
  change.lose_unit(unit, LeaseState::rejected, reason);
  change.commit();
}

void Coordinator::tick(double uptime) {
  std::erase_if(idle_, [&](const auto& entry) { return entry.second.last_seen + presence_seconds < uptime; });
  Change change(*this, uptime);
  for (const int64_t unit : ledger_.overdue_units(change.now()))
    change.lose_unit(unit, LeaseState::ended, "Its lease ran out.");
  change.tell_method(TimePassed{});
  if (unsaved_ != Traffic{}) change.save_traffic();
  change.commit();
}

void Coordinator::finish_job(int64_t id, const OwnerJobDone& done, double uptime) {
  Change change(*this, uptime);
  ledger_.remove_job(id);
  change.tell_method(done);
  change.commit();
  ++changes_;
}

const std::string& Coordinator::manifest() {
  const ProjectRecord project = ledger_.project();
  if (project.sequence != manifest_sequence_) {
    manifest_ = sign_manifest(setup_.key, {project.epoch, project.sequence, setup_.description.name, setup_.model,
                                           project.progress.finished, ledger_.lines(), setup_.hub});
    manifest_sequence_ = project.sequence;
  }
  return manifest_;
}

ProjectStatus Coordinator::status() {
  ProjectStatus status = ledger_.status(setup_.description, setup_.workload);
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
