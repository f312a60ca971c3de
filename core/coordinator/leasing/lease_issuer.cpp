#include "core/coordinator/leasing/lease_issuer.h"

#include <algorithm>

#include "core/coordinator/dispatch.h"
#include "core/coordinator/trust/auditor.h"
#include "core/coordinator/trust/replay_assignment.h"
#include "core/coordinator/trust/reputations.h"
#include "core/methods/common/unit_time.h"
#include "core/protocol/client_version.h"

namespace lullwork {
namespace {

// Progress renews a lease for at most this many times its expected duration, and this many lease periods more.
constexpr double max_expected_durations = 3;
constexpr double max_extra_periods = 10;
// With fewer trusted volunteers online, newcomers may take a whole round.
constexpr int64_t min_trusted_online = 2;
// A volunteer with this many results that nobody has confirmed must wait, if others are there to work.
constexpr int64_t max_unconfirmed_results = 3;

DeviceKey device_of(const FromVolunteer<LeaseRequest>& request) { return {request.volunteer, request.message.device}; }

std::string queue_message(int64_t seats, int64_t position) {
  return formatted("All {} seats are taken. This device is number {} in line, and downloads nothing while it waits.",
                   seats, with_commas(position));
}

// Other methods' units may read other weights, and a device that is too slow gets no unit at all.
bool will_need_head(const ProjectSetup& setup, const LeaseRequest& request) {
  const Recipe& recipe = setup.workload.recipe;
  const auto fewest_tokens = static_cast<double>(recipe.min_rows * recipe.steps * setup.model.context);
  return setup.method->can_be_drafted() && request.tokens_per_second * max_unit_seconds >= fewest_tokens;
}

bool has_trusted_crowd(const ProjectContext& context) {
  int64_t trusted = 0;
  return std::ranges::any_of(context.volunteers_online(), [&](const PublicKey& key) {
    return context.is_trusted(key) && ++trusted == min_trusted_online;
  });
}

Lease lease_for(const ReplayAssignment& replay) {
  const Lease& original = replay.original;
  return {.task = original.task,
          .role = replay.role,
          .round = original.round,
          .tokens = original.tokens,
          .job = original.job};
}

}  // namespace

LeaseOutcome LeaseIssuer::answer(const Request& request, double uptime) {
  const DeviceKey device = device_of(request);
  ProjectTransaction transaction(context_, uptime);
  if (const std::optional<int64_t> held = ledger_.leases().active_unit(device))
    end_lease(transaction, *held, LeaseState::ended, "Its device asked for other work.");
  Reputations(transaction).end_quarantine_if_due(request.volunteer);
  std::optional<LeaseOutcome> turned_away = turn_away(request, transaction.rules());
  LeaseOutcome outcome = turned_away ? std::move(*turned_away) : find_work(transaction, request);
  transaction.commit();

  if (outcome.answer.too_slow || outcome.answer.refusal) context_.seating.leave(device);
  const double speed = request.message.tokens_per_second;
  const std::optional<IdleDevice> was_idle = context_.devices.remove_idle(device);
  if (outcome.answer.unit) context_.devices.add_working(device, speed);
  // A device that its method has told to come back still belongs to the crowd.
  const double away_seconds = turned_away ? 0 : outcome.answer.ask_again_seconds;
  if (outcome.worth_waiting || away_seconds > 0) {
    context_.devices.add_idle(device, {speed, uptime + std::max(request.message.wait_seconds, away_seconds),
                                       outcome.answer.paused, context_.is_trusted(request.volunteer)});
  }
  // A device hears of a pause at once, and waits only after that.
  if (outcome.answer.paused && !(was_idle && was_idle->told_of_pause)) outcome.worth_waiting = false;
  return outcome;
}

std::optional<LeaseOutcome> LeaseIssuer::turn_away(const Request& request, const OwnerRules& rules) {
  const Progress progress = ledger_.project().read().progress;
  if (progress.finished) return LeaseOutcome{{.reason = "The project is finished."}};
  if (const std::optional<Refusal> refusal = admission_.why_not_admitted(request.volunteer, rules))
    return LeaseOutcome{{.reason = refusal->what(), .refusal = refusal->code()}};
  if (std::string reason = why_too_old(request.message.client, context_.setup.description.oldest_client);
      !reason.empty())
    return LeaseOutcome{{.reason = std::move(reason), .refusal = RefusalCode::client_too_old}};
  if (request.message.job_revision < context_.setup.job_revision) {
    return LeaseOutcome{{.reason = "Your version of Lullwork does not know this project's recipe. Update Lullwork.",
                         .refusal = RefusalCode::client_too_old}};
  }

  const bool is_referee = ledger_.volunteers().reputation_of(request.volunteer).referee;
  const std::string pause = why_paused(rules, device_of(request), is_referee);
  const int64_t position =
      is_referee ? 0 : context_.seating.ask(device_of(request), progress.round, context_.clock.last_uptime());
  if (position > 0) {
    return LeaseOutcome{{.reason = pause.empty() ? queue_message(context_.setup.seats.seats, position) : pause,
                         .paused = !pause.empty(),
                         .ask_again_seconds = context_.seating.seconds_between_asks(position),
                         .queue_position = position}};
  }
  if (!pause.empty()) return LeaseOutcome{.answer = {.reason = pause, .paused = true}, .worth_waiting = true};

  // In the first round, every device has the same download before it.
  if (request.message.lacks_weights && progress.round > 0 && will_need_head(context_.setup, request.message)) {
    context_.seating.allow_download(device_of(request), context_.clock.last_uptime());
    return LeaseOutcome{{.reason = "This device gets work once it has the latest model.", .fetch_weights = true}};
  }
  const auto outpaces_checks = [&](const PublicKey& key) {
    return ledger_.audits().unconfirmed_results(key) >= max_unconfirmed_results;
  };
  if (outpaces_checks(request.volunteer) && !std::ranges::all_of(context_.volunteers_online(), outpaces_checks)) {
    return LeaseOutcome{
        .answer = {.reason = "Your latest results are being checked. More work comes when that is done."},
        .worth_waiting = true};
  }
  return std::nullopt;
}

std::string LeaseIssuer::why_paused(const OwnerRules& rules, const DeviceKey& asker, bool asker_is_referee) const {
  // Only the devices that have failed wait. Any other may try, so that no liar and no faulty card can stall a project.
  const bool cannot_train =
      ledger_.failures().has_failed_not_finite(asker) && ledger_.failures().units_are_not_finite();
  if (cannot_train || (rules.paused && ledger_.divergence().read().paused_itself)) {
    return cannot_train || ledger_.divergence().read().advice.empty()
               ? "The project's training has diverged, so it is paused until its owner has adjusted it."
               : "The model has stopped learning, so the project is paused until its owner has adjusted it.";
  }
  if (!ledger_.damage().empty()) return "The project is paused until a damaged file on its server is replaced.";
  if (rules.paused) {
    return rules.pause_reason.empty() ? "The owner has paused this project."
                                      : "The owner has paused this project: " + rules.pause_reason;
  }
  // A referee ends audits, and so frees the weights that they keep on disk.
  if (context_.disk.is_full() || (quota_.is_exceeded() && !asker_is_referee))
    return "The project is paused until its server has room on its disk.";
  return "";
}

LeaseOutcome LeaseIssuer::find_work(ProjectTransaction& transaction, const Request& request) {
  if (const std::optional<ReplayAssignment> replay = assign_replay(context_, request, AskerState::busy))
    return issue(transaction, request, lease_for(*replay));
  const WorkWanted wanted = work_request(request);
  const Decision decision = tell_method(transaction, wanted);
  if (const std::optional<Offer>& offer = decision.offer)
    return issue(transaction, request,
                 {.task = wanted.unit, .round = offer->round, .tokens = offer->tokens, .job = offer->job});
  if (decision.too_slow) return {{.reason = decision.reason, .too_slow = true}};
  if (const std::optional<ReplayAssignment> replay = assign_replay(context_, request, AskerState::idle))
    return issue(transaction, request, lease_for(*replay));
  return {.answer = {.reason = decision.reason, .ask_again_seconds = decision.ask_again_seconds},
          .worth_waiting = decision.ask_again_seconds == 0};
}

WorkWanted LeaseIssuer::work_request(const Request& request) const {
  const DeviceKey device = device_of(request);
  const double speed = request.message.tokens_per_second;
  const bool newcomer = !context_.is_trusted(request.volunteer);
  WorkWanted wanted{.unit = ledger_.leases().next_unit_id(),
                    .speed = speed,
                    .other_speeds = context_.devices.other_idle_speeds(device, speed, newcomer),
                    .newcomer = newcomer,
                    .device = holder_name(device),
                    .other_devices = context_.devices.other_devices(device),
                    .memory_bytes = request.message.memory_bytes};
  wanted.idle_devices = context_.devices.idle_devices();
  if (context_.setup.method->splits_units()) wanted.group_speeds = request.message.group_speeds;
  if (newcomer && has_trusted_crowd(context_)) wanted.newcomers_share = context_.setup.trust.newcomers_share;
  return wanted;
}

LeaseOutcome LeaseIssuer::issue(ProjectTransaction& transaction, const Request& request, Lease lease) {
  const ProjectSetup& setup = context_.setup;
  const double speed = request.message.tokens_per_second;
  lease.unit = ledger_.leases().next_unit_id();
  lease.volunteer = request.volunteer;
  lease.device = request.message.device;
  lease.deadline = transaction.now() + setup.lease_seconds;
  // One GPU of a group may have to compute the whole unit.
  const double min_speed = request.message.group_speeds.empty() ? speed : request.message.group_speeds.front();
  lease.max_deadline = transaction.now() + (max_expected_durations * static_cast<double>(lease.tokens) / min_speed) +
                       (max_extra_periods * setup.lease_seconds);
  ledger_.leases().add(lease);
  const bool has_profile = context_.roster.enrol(request.volunteer);
  if (lease.role == LeaseRole::work) Auditor(transaction).on_offered(lease, speed);
  const Unit unit = unit_for(lease);
  context_.seating.note_unit(lease.holder(), lease.unit);
  return {{.unit = sign(setup.key, unit), .wants_profile = !has_profile}};
}

Unit LeaseIssuer::unit_for(const Lease& lease) {
  const ProjectRecord project = ledger_.project().read();
  Unit unit{.id = lease.unit,
            .epoch = project.epoch,
            .volunteer = lease.volunteer,
            .round = lease.round,
            .tokens = lease.tokens,
            .lease_seconds = context_.setup.lease_seconds,
            .job = lease.job};
  unit.other_precision = lease.role == LeaseRole::referee && first_referee_result(ledger_, lease.task).has_value();
  for (const Hash& hash : input_blobs(lease.job)) {
    unit.inputs.push_back(context_.publish_blob(hash));
    if (std::optional<WeightLine> line = ledger_.lines().unlisted_with_head(hash); line && !line->chain.empty())
      unit.lines.push_back(std::move(*line));
  }
  for (const Hash& hash : context_.setup.method->upcoming_shards(project.method_state, lease.job))
    unit.upcoming.push_back(context_.publish_blob(hash));
  return unit;
}

}  // namespace lullwork
