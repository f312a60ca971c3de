#include "core/coordinator/trust/auditor.h"

#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/coordinator/dispatch.h"
#include "core/coordinator/trust/audit_machine.h"
#include "core/coordinator/trust/replay_assignment.h"
#include "core/coordinator/trust/screening.h"
#include "core/crypto/sha256.h"
#include "core/jobs/job_json.h"

namespace lullwork {
namespace {

// An arriving result is compared with this many of the latest, which bounds the time that screening takes.
constexpr int64_t screening_window = 96;

}  // namespace

// One offer at a secret place in each block is audited, so that the share is reached and not only expected.
bool Auditor::is_sampled(int64_t offer) const {
  const auto block = static_cast<int64_t>(1 / rules_.audit_share);
  return std::cmp_equal(Random(ledger_.sampling().secret() + (offer / block)).below(block), offer % block);
}

void Auditor::on_offered(const Lease& lease, double speed) {
  if (!rules_.checks || !can_be_replayed(lease.job)) return;
  const Reputation reputation = ledger_.volunteers().reputation_of(lease.volunteer);
  if (reputation.referee) return;
  if (reputation.standing == Standing::trusted) {
    const int64_t offer = ledger_.sampling().trusted_offers();
    ledger_.sampling().count_trusted_offer();
    if (!is_sampled(offer)) return;
  }
  tell_audit(transaction_, lease.task, audit_event::Picked{speed});
}

void Auditor::on_result(const Lease& lease, const Fingerprint& fingerprint, bool late) {
  const Reputation reputation = ledger_.volunteers().reputation_of(lease.volunteer);
  const ScreeningRule screening = screening_of(lease.job);
  const CheckedResult arrived{.unit = lease.unit,
                              .task = lease.task,
                              .volunteer = lease.volunteer,
                              .round = lease.round,
                              .job_hash = sha256(job_to_text(lease.job)),
                              .expected_norm = screening.expected_norm,
                              .late = late,
                              .from_trusted = reputation.standing == Standing::trusted,
                              .fingerprint = fingerprint};
  // Handing a unit back and asking again brings the same job, which a volunteer could answer without computing it.
  if (ledger_.results().is_repeat(arrived) && !ledger_.volunteers().excuse_repeat(lease.volunteer)) {
    ledger_.credit().void_pending(lease.unit,
                                  "This volunteer has sent the same work under another unit, and it earns once.");
    if (late) return;
  }
  ledger_.results().add(arrived);
  if (!late && arrived.expected_norm != 0) screen(arrived, screening.copy_threshold);
  audit_event::ResultAccepted accepted{.unit = lease.unit, .role = lease.role, .late = late};
  if (late) accepted.has_inputs = can_be_replayed(lease.job) && transaction_.context().has_inputs_of(lease.job);
  if (reputation.referee) accepted.replays = replays_with(lease, fingerprint);
  tell_audit(transaction_, lease.task, accepted);
}

void Auditor::screen(const CheckedResult& arrived, double copy_threshold) {
  std::vector<int64_t> other_tasks;
  for (const CheckedResult& result :
       screen_round(ledger_.results().latest(screening_window), arrived, copy_threshold, rules_.by_direction)) {
    if (ledger_.volunteers().reputation_of(result.volunteer).referee) continue;
    const bool arrived_earlier = result.unit != arrived.unit;
    // In a method without a barrier, a result's weights may be gone before its round ends. Nobody could replay it then.
    if (arrived_earlier && !transaction_.context().has_inputs_of(ledger_.leases().get(result.unit).job)) continue;
    tell_audit(transaction_, result.task, audit_event::Screened{result.unit, result.doubt, arrived_earlier});
    if (result.task != arrived.task) other_tasks.push_back(result.task);
  }
  // The method hears of the other tasks first, since the arriving result may close the round.
  for (const int64_t task : other_tasks) tell_audit(transaction_, task, audit_event::Review{});
}

// A referee's result is the task's second replay if a referee has answered the task before.
Replays Auditor::replays_with(const Lease& lease, const Fingerprint& fingerprint) const {
  const std::optional<CheckedResult> first = first_referee_result(ledger_, lease.task);
  return first && first->unit != lease.unit ? Replays{first->fingerprint, fingerprint} : Replays{fingerprint};
}

void Auditor::on_blob_lost(const Hash& hash) {
  for (const int64_t task : ledger_.audits().tasks_pinning(hash))
    tell_audit(transaction_, task, audit_event::InputLost{});
}

void Auditor::on_time(bool referee_is_expected) {
  for (const Audit& audit : ledger_.audits().all()) {
    for (const AuditEvent& event : due_audit_events(audit, transaction_.now(), referee_is_expected))
      tell_audit(transaction_, audit.task, event);
  }
}

std::optional<Lease> Auditor::next_server_replay() {
  const auto has_gained_trust = [&](const CheckedResult& result) {
    return !result.from_trusted && !result.late && !result.is_doubted() &&
           transaction_.context().is_trusted(result.volunteer);
  };
  for (const Audit& audit : ledger_.audits().all()) {
    if (!audit.needs_referee() || audit.server_declined || is_with_referee(ledger_.leases().of_task(audit.task)))
      continue;
    const Lease lease = ledger_.leases().get(audit.task);
    // Every unit of rollouts is verified, whatever its volunteer's standing.
    if (audit.twins_agree() || !can_be_replayed(lease.job) ||
        !std::ranges::all_of(ledger_.results().of_task(audit.task), has_gained_trust))
      return ledger_.audits().with_check(lease);
    tell_audit(transaction_, audit.task,
               audit_event::Abandoned{"Its volunteer has become trusted since, so it was not replayed."});
  }
  return std::nullopt;
}

bool Auditor::on_server_replayed(int64_t task, const Replays& replays) {
  tell_audit(transaction_, task, audit_event::ServerReplayed{replays});
  return ledger_.audits().of_task(task).needs_referee();
}

void Auditor::on_server_declined(int64_t task, const std::string& reason) {
  tell_audit(transaction_, task, audit_event::ServerDeclined{reason, ledger_.volunteers().has_referee()});
}

}  // namespace lullwork
