#include "core/coordinator/coordinator.h"

namespace lullwork {
namespace {

// A device that has been silent this long no longer has rows kept for it.
constexpr double presence_seconds = 5;
// Progress renews a lease for at most this many times its expected length, and this many lease periods more.
constexpr double ceiling_durations = 3;
constexpr double ceiling_periods = 10;

}  // namespace

// One transaction: it hands events to the method and carries out what the method decides.
class Coordinator::Change {
 public:
  Change(Coordinator& coordinator, double uptime)
      : owner_(coordinator),
        ledger_(coordinator.ledger_),
        transaction_(ledger_.transaction()),
        now_(coordinator.clock_base_ + uptime) {}

  double now() const { return now_; }

  Decision tell_method(const Event& event) {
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

  // Takes the unit from its volunteer, and tells the method if it was still waiting for it.
  void lose_unit(int64_t unit, LeaseState state, const std::string& reason) {
    if (close_lease(unit, state, reason)) tell_method(UnitLost{unit});
    remarks_.push_back(formatted("Unit {}: {}", unit, reason));
  }

  void commit() {
    if (may_bring_work_ && owner_.unsaved_ != Traffic{}) save_traffic();
    transaction_.commit();
    if (traffic_saved_) owner_.unsaved_ = {};
    if (may_bring_work_) ++owner_.changes_;
    for (const DeviceKey& device : departed_) owner_.working_speeds_.erase(device);
    // Only now, when no state that names them can come back.
    for (const std::string& hash : retired_) owner_.setup_.blobs.remove(hash);
    for (const std::string& remark : remarks_) owner_.setup_.log(remark);
  }

  void save_traffic() {
    if (!traffic_saved_) ledger_.add_traffic(owner_.unsaved_);
    traffic_saved_ = true;
  }

 private:
  bool close_lease(int64_t unit, LeaseState state, const std::string& reason) {
    std::optional<Lease> lease = ledger_.find_lease(unit);
    if (!lease || (lease->state != LeaseState::active && lease->state != LeaseState::ended)) return false;
    const bool was_active = lease->state == LeaseState::active;
    if (was_active) departed_.emplace_back(lease->volunteer, lease->device);
    lease->state = state;
    lease->reason = reason;
    ledger_.update_lease(*lease);
    return was_active;
  }

  void publish(const Decision& decision) {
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
      remarks_.push_back(formatted("Round {}: held-out loss {:.4f} after {} tokens.", measurement.point.round,
                                   measurement.point.loss, with_commas(measurement.point.tokens)));
    }
    if (decision.progress) ledger_.save_progress(*decision.progress, now_);
    if (decision.sample) ledger_.save_sample(*decision.sample);
    if (decision.progress && decision.progress->finished) remarks_.emplace_back("The project is finished.");
    if (decision.progress || !decision.heads.empty()) ledger_.advance_sequence();
    for (const std::string& hash : decision.retired) {
      ledger_.unpublish_blob(hash);
      retired_.push_back(hash);
    }
  }

  Coordinator& owner_;
  Ledger& ledger_;
  Transaction transaction_;
  double now_;
  bool may_bring_work_ = false;
  bool traffic_saved_ = false;
  std::vector<DeviceKey> departed_;
  std::vector<std::string> retired_;
  std::vector<std::string> remarks_;
};

Coordinator::Coordinator(ProjectSetup setup)
    : setup_(std::move(setup)), ledger_(setup_.ledger), clock_base_(ledger_.project().clock) {
  Change change(*this, 0);
  if (ledger_.project().method_state.empty()) change.tell_method(Started{});
  // Volunteers that backed off during the outage need time to come back.
  ledger_.extend_active_leases(change.now() + setup_.lease_seconds);
  // The owner may have renamed the project.
  ledger_.advance_sequence();
  change.commit();
}

LeaseOutcome Coordinator::lease(const FromVolunteer<LeaseRequest>& request, double uptime) {
  const DeviceKey device{request.volunteer, request.message.device};
  const double speed = request.message.tokens_per_second;
  LeaseOutcome outcome;
  Change change(*this, uptime);
  if (const std::optional<int64_t> held = ledger_.active_unit(device.first, device.second)) {
    change.lose_unit(*held, LeaseState::ended, "Its device asked for other work.");
  }
  if (ledger_.project().progress.finished) {
    outcome.answer.reason = "The project is finished.";
  } else {
    const int64_t unit = ledger_.next_unit_id();
    const Decision decision = change.tell_method(WorkWanted{unit, speed, speeds_of_others(device)});
    if (decision.offer) {
      outcome.answer.unit = issue(request, unit, *decision.offer, change.now());
      outcome.answer.wants_profile = !roster_.enrol(request.volunteer);
    }
    outcome.answer.reason = decision.reason;
    outcome.answer.too_slow = decision.too_slow;
    outcome.worth_waiting = !decision.offer && !decision.too_slow;
  }
  change.commit();

  idle_.erase(device);
  if (outcome.answer.unit) working_speeds_[device] = speed;
  if (outcome.worth_waiting) idle_[device] = {speed, uptime + request.message.wait_seconds};
  outcome.answer.manifest = manifest();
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
  Lease lease = lease_of(report.volunteer, report.message.unit);
  if (lease.state != LeaseState::active) return false;
  if (report.message.progress > lease.progress) {
    Change change(*this, uptime);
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
