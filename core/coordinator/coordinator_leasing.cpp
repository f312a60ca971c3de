// What a device gets when it asks for work: a task to redo for an audit, the method's next offer, or a reason.
#include <algorithm>
#include <cmath>

#include "core/coordinator/change.h"
#include "core/protocol/client_version.h"

namespace lullwork {
namespace {

// Progress renews a lease for at most this many times its expected length, and this many lease periods more.
constexpr double ceiling_durations = 3;
constexpr double ceiling_periods = 10;
// With fewer, newcomers may take a whole round.
constexpr int64_t enough_trusted = 2;

std::string line_sentence(int64_t seats, int64_t place) {
  return formatted("All {} seats are taken. This device is number {} in line, and downloads nothing while it waits.",
                   seats, with_commas(place));
}

std::string holder_of(const DeviceKey& device) { return device.first.substr(0, 16) + device.second; }

Lease lease_for(const Replay& replay) {
  return {.task = replay.of.task,
          .role = replay.role,
          .round = replay.of.round,
          .tokens = replay.of.tokens,
          .job = replay.of.job};
}

}  // namespace

LeaseOutcome Coordinator::lease(const FromVolunteer<LeaseRequest>& request, double uptime) {
  try {
    return try_lease(request, uptime);
  } catch (const DamagedBlob& damage) {
    // The project is paused from now on, so the second try needs no blob.
    Change change(*this, uptime);
    change.add_damage(damage.hash());
    change.commit();
  }
  return try_lease(request, uptime);
}

LeaseOutcome Coordinator::try_lease(const FromVolunteer<LeaseRequest>& request, double uptime) {
  const DeviceKey device{request.volunteer, request.message.device};
  const double speed = request.message.tokens_per_second;
  Change change(*this, uptime);
  if (const std::optional<int64_t> held = ledger_.active_unit(device.first, device.second)) {
    change.lose_unit(*held, LeaseState::ended, "Its device asked for other work.");
  }
  change.auditor().end_quarantine_if_due(request.volunteer);
  LeaseOutcome outcome = find_work(request, change);
  change.commit();

  if (outcome.answer.too_slow || !outcome.answer.refusal.empty()) seating_.leave(device);
  const auto was_idle = idle_.extract(device);
  if (outcome.answer.unit) working_speeds_[device] = speed;
  if (outcome.worth_waiting) {
    idle_[device] = {speed, uptime + request.message.wait_seconds, outcome.answer.paused,
                     change.auditor().is_trusted(request.volunteer)};
  }
  // A device hears of a pause at once, and waits only after that.
  if (outcome.answer.paused && !(was_idle && was_idle.mapped().told_of_pause)) outcome.worth_waiting = false;
  outcome.answer.manifest = manifest();
  return outcome;
}

std::string Coordinator::why_paused(const Rules& rules, const DeviceKey& asker, bool asker_is_referee) const {
  const HealthLedger& health = ledger_.health();
  // Only the devices that have failed wait. Any other may try, so that no liar and no faulty card can stall a project.
  const bool cannot_train = health.has_failed_not_finite(asker) && health.units_are_not_finite();
  if (cannot_train || (rules.paused && health.divergence().paused_itself))
    return "The project's training has diverged, so it is paused until its owner has adjusted it.";
  if (!health.damaged_blobs().empty()) return "The project is paused until a damaged file on its server is replaced.";
  if (rules.paused) {
    return rules.pause_reason.empty() ? "The owner has paused this project."
                                      : "The owner has paused this project: " + rules.pause_reason;
  }
  // A referee ends audits, and so frees the weights that they hold.
  if (disk_full_ || (over_quota_ && !asker_is_referee))
    return "The project is paused until its server has room on its disk.";
  return "";
}

LeaseOutcome Coordinator::find_work(const FromVolunteer<LeaseRequest>& request, Change& change) {
  const std::string& volunteer = request.volunteer;
  const Progress progress = ledger_.project().progress;
  if (progress.finished) return {{.reason = "The project is finished."}};
  if (const std::optional<Refusal> refusal = why_not_admitted(volunteer, change.rules()))
    return {{.reason = refusal->what(), .refusal = refusal->code()}};
  if (std::string reason = why_too_old(request.message.client, setup_.description.oldest_client); !reason.empty())
    return {{.reason = std::move(reason), .refusal = refused::client_too_old.code}};
  const bool is_referee = ledger_.trust().reputation_of(volunteer).referee;
  const std::string pause = why_paused(change.rules(), {volunteer, request.message.device}, is_referee);
  const int64_t place = is_referee ? 0 : seating_.ask({volunteer, request.message.device}, progress.round, uptime_);
  if (place > 0) {
    return {{.reason = pause.empty() ? line_sentence(setup_.seats.seats, place) : pause,
             .paused = !pause.empty(),
             .ask_again_seconds = seating_.seconds_between_asks(place)}};
  }
  if (!pause.empty()) return {{.reason = pause, .paused = true}, true};

  Auditor& auditor = change.auditor();
  const auto is_ahead = [&](const std::string& key) { return auditor.is_ahead_of_checks(key); };
  if (is_ahead(volunteer) && !std::ranges::all_of(volunteers_present(), is_ahead))
    return {{.reason = "Your latest results are being checked. More work comes when that is done."}, true};
  if (const std::optional<Replay> replay = auditor.replay_for(volunteer, request.message, /*would_wait=*/false))
    return issue(request, lease_for(*replay), change);

  const WorkWanted wanted = work_request(request, change);
  const Decision decision = change.tell_method(wanted);
  if (const std::optional<Offer>& offer = decision.offer)
    return issue(request, {.task = wanted.unit, .round = offer->round, .tokens = offer->tokens, .job = offer->job},
                 change);
  if (decision.too_slow) return {{.reason = decision.reason, .too_slow = true}};
  if (const std::optional<Replay> replay = auditor.replay_for(volunteer, request.message, /*would_wait=*/true))
    return issue(request, lease_for(*replay), change);
  return {{.reason = decision.reason}, true};
}

std::set<std::string> Coordinator::volunteers_present() const {
  const std::vector<std::string> at_work = ledger_.trust().volunteers_at_work();
  std::set<std::string> present(at_work.begin(), at_work.end());
  for (const auto& [device, idle] : idle_) present.insert(device.first);
  return present;
}

WorkWanted Coordinator::work_request(const FromVolunteer<LeaseRequest>& request, Change& change) const {
  const Auditor& auditor = change.auditor();
  WorkWanted wanted{.unit = ledger_.next_unit_id(),
                    .speed = request.message.tokens_per_second,
                    .newcomer = !auditor.is_trusted(request.volunteer),
                    .holder = holder_of({request.volunteer, request.message.device}),
                    .memory_bytes = request.message.memory_bytes};
  if (setup_.method->splits_units()) wanted.crew = request.message.crew;
  for (const auto& [device, idle] : idle_) wanted.other_holders.push_back(holder_of(device));
  for (const auto& [device, speed] : working_speeds_) wanted.other_holders.push_back(holder_of(device));
  std::erase(wanted.other_holders, wanted.holder);
  const auto is_trusted = [&](const std::string& key) { return auditor.is_trusted(key); };
  if (wanted.newcomer && std::ranges::count_if(volunteers_present(), is_trusted) >= enough_trusted)
    wanted.newcomers_share = setup_.trust.newcomers_share;

  // A twin takes no rows of its own: a newcomer's unit needs one, and half of the newcomers will be one. A trusted
  // volunteer's audit must not show in its unit's size.
  const auto unlikeness = [&](const auto& other) {
    return other.first.first == request.volunteer ? HUGE_VAL : std::abs(std::log(other.second.speed / wanted.speed));
  };
  const auto twin = wanted.newcomer ? std::ranges::min_element(idle_, {}, unlikeness) : idle_.end();
  for (const auto& other : idle_) {
    const bool is_twin = twin != idle_.end() && &other == &*twin && other.first.first != request.volunteer;
    if (!is_twin && other.first != DeviceKey{request.volunteer, request.message.device})
      wanted.other_speeds.push_back(other.second.speed / (other.second.trusted ? 1 : 2));
  }
  return wanted;
}

LeaseOutcome Coordinator::issue(const FromVolunteer<LeaseRequest>& request, Lease lease, Change& change) {
  const double speed = request.message.tokens_per_second;
  lease.unit = ledger_.next_unit_id();
  lease.volunteer = request.volunteer;
  lease.device = request.message.device;
  lease.deadline = change.now() + setup_.lease_seconds;
  // One GPU of a crew may have to do all of it.
  const double least_speed = request.message.crew.empty() ? speed : request.message.crew.front();
  lease.ceiling = change.now() + (ceiling_durations * static_cast<double>(lease.tokens) / least_speed) +
                  (ceiling_periods * setup_.lease_seconds);
  ledger_.add_lease(lease);
  const bool has_profile = roster_.enrol(request.volunteer);
  if (lease.role == LeaseRole::work) change.auditor().on_offered(lease, speed);
  Unit unit{lease.unit,   ledger_.project().epoch, lease.volunteer, lease.round,
            lease.tokens, setup_.lease_seconds,    lease.job};
  unit.other_precision = lease.role == LeaseRole::referee && change.auditor().referees_result(lease.task).has_value();
  for (const std::string& hash : input_blobs(lease.job)) {
    unit.inputs.push_back(publish(hash));
    if (std::optional<Line> line = ledger_.unlisted_line_at(hash); line && !line->chain.empty())
      unit.lines.push_back(std::move(*line));
  }
  for (const std::string& hash : setup_.method->upcoming_shards(ledger_.project().method_state, lease.job)) {
    unit.upcoming.push_back(publish(hash));
  }
  seating_.note_unit({lease.volunteer, lease.device}, lease.unit);
  return {{.unit = sign(setup_.key, unit), .wants_profile = !has_profile}};
}

}  // namespace lullwork
