// What audits mean for a volunteer: its standing, and which of its credit is earned.
#include "core/coordinator/trust/auditor.h"

namespace lullwork {
namespace {

constexpr int64_t convictions_for_a_ban = 3;
// With one witness only, probation takes this many times as long. Two volunteers may be all that there are.
constexpr int64_t lone_witness_factor = 3;

}  // namespace

void Auditor::log(const char* event, const std::string& volunteer, const std::string& detail, int64_t unit) {
  AuditEntry entry{.time = host_.wall_clock(), .event = event, .volunteer = volunteer, .unit = unit, .detail = detail};
  if (unit != 0) {
    const Lease lease = lease_of(unit);
    entry.round = lease.round;
    entry.tokens = lease.tokens;
  }
  book_.log(entry);
}

void Auditor::pass(CheckedResult& result, const std::string& witness, const std::string& detail) {
  result.finding = Finding::passed;
  book_.update_result(result);
  log("passed", result.volunteer, detail, result.unit);
  Reputation reputation = book_.reputation_of(result.volunteer);
  if (reputation.standing != Standing::probation) return;
  if (reputation.passes++ == 0) reputation.first_witness = witness;
  reputation.vouched_for = reputation.vouched_for || witness.empty() || witness != reputation.first_witness;
  ledger_.save_reputation(result.volunteer, reputation);
  if (reputation.passes >= rules_.probation_units * (reputation.vouched_for ? 1 : lone_witness_factor))
    trust(result.volunteer, formatted("It has passed {} audits.", reputation.passes));
}

void Auditor::trust(const std::string& volunteer, const std::string& why) {
  Reputation reputation = book_.reputation_of(volunteer);
  if (reputation.standing != Standing::probation) return;
  reputation.standing = Standing::trusted;
  ledger_.save_reputation(volunteer, reputation);
  log("trusted", volunteer, why);
}

void Auditor::convict(const CheckedResult& result, const std::string& detail) {
  log("failed", result.volunteer, formatted("The referee's result is another: {}.", detail), result.unit);
  const Reputation before = book_.reputation_of(result.volunteer);
  if (before.standing == Standing::quarantined || before.standing == Standing::banned) return;
  const bool banned = before.convictions + 1 >= convictions_for_a_ban;
  const std::string outlook =
      banned ? formatted("That has happened {} times, so only the owner can let this volunteer back in.",
                         convictions_for_a_ban)
             : formatted("This volunteer may try again after {} hours, or when the owner lets it.",
                         rules_.quarantine_hours);
  shut_out(result.volunteer,
           {.standing = banned ? Standing::banned : Standing::quarantined,
            .reason = formatted("The project redid unit {} and got another result ({}). An overclocked, overheating or "
                                "faulty card can cause that: lullwork-trainer --self-test checks it. {}",
                                result.unit, detail, outlook),
            .quarantine_ends = host_.now() + (3600 * rules_.quarantine_hours),
            .convictions = before.convictions + 1});
}

void Auditor::ban(const std::string& volunteer) {
  shut_out(volunteer, {.standing = Standing::banned,
                       .reason = "The project's owner has banned this volunteer.",
                       .convictions = book_.reputation_of(volunteer).convictions});
}

void Auditor::shut_out(const std::string& volunteer, const Reputation& reputation) {
  ledger_.save_reputation(volunteer, reputation);
  const std::string standing = name_of(reputation.standing);
  log(standing.c_str(), volunteer, reputation.reason);
  host_.remark(formatted("The volunteer {} is {}. {}", volunteer.substr(0, 8), standing, reputation.reason));
  std::vector<int64_t> tasks;
  for (const PendingCredit& pending : ledger_.pending_credit_of(volunteer)) {
    ledger_.void_credit(pending.unit, reputation.reason);
    for (CheckedResult& result : book_.results_of(pending.task)) {
      if (result.unit != pending.unit || result.finding == Finding::passed || result.finding == Finding::failed)
        continue;
      result.finding = Finding::failed;
      book_.update_result(result);
      tasks.push_back(pending.task);
    }
  }
  // Those that have ended too, since they would still earn.
  for (const int64_t unit : ledger_.unsettled_units(volunteer))
    host_.lose_unit(unit, LeaseState::rejected, reputation.reason);
  for (const int64_t task : tasks) {
    if (book_.find_audit(task)) {
      advance(task);
    } else if (host_.has_inputs_of(lease_of(task).job)) {
      // Without them, there is nothing to go back to.
      host_.tell_method(UnitLost{task});
    }
  }
  host_.note_work();
}

void Auditor::pardon(const std::string& volunteer, const std::string& why) {
  const Reputation before = book_.reputation_of(volunteer);
  if (before.standing != Standing::quarantined && before.standing != Standing::banned) return;
  ledger_.save_reputation(volunteer, {.standing = Standing::probation, .convictions = before.convictions});
  log("probation", volunteer, why);
}

void Auditor::end_quarantine_if_due(const std::string& volunteer) {
  const Reputation reputation = book_.reputation_of(volunteer);
  if (reputation.standing == Standing::quarantined && host_.now() >= reputation.quarantine_ends)
    pardon(volunteer, "Its quarantine has ended.");
}

void Auditor::settle_credit() {
  for (const PendingCredit& pending : ledger_.credit_due()) {
    if (const std::string reason = why_void(pending); reason.empty()) {
      ledger_.earn_credit(pending.unit);
    } else {
      ledger_.void_credit(pending.unit, reason);
    }
  }
}

// Neither cause counts against its volunteer.
std::string Auditor::why_void(const PendingCredit& pending) const {
  if (pending.passed) return "";
  if (!pending.doubt.empty()) return pending.doubt + " No replay could confirm it, so it earns nothing.";
  if (pending.late && ledger_.late_surplus(pending.volunteer) >= 0)
    return "It came late and could not be checked. Such work earns only beside enough units that came in time.";
  return "";
}

}  // namespace lullwork
