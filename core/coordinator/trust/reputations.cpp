#include "core/coordinator/trust/reputations.h"

namespace lullwork {
namespace {

constexpr int64_t convictions_for_a_ban = 3;
// With only one witness, probation takes this many times as long. It must end, since a project may have two volunteers.
constexpr int64_t lone_witness_factor = 3;

}  // namespace

void Reputations::record_pass(const audit_effect::Pass& pass) {
  transaction_.add_to_audit_log({AuditNote::Kind::passed, pass.volunteer, pass.detail, pass.unit});
  Reputation reputation = volunteers_.reputation_of(pass.volunteer);
  if (reputation.standing != Standing::probation) return;
  if (reputation.passes++ == 0) reputation.first_witness = pass.witness;
  if (pass.witness.empty() || pass.witness != reputation.first_witness) reputation.independently_confirmed = true;
  volunteers_.save_reputation(pass.volunteer, reputation);
  if (reputation.passes >= rules_.probation_units * (reputation.independently_confirmed ? 1 : lone_witness_factor))
    trust(pass.volunteer, formatted("It has passed {} audits.", reputation.passes));
}

void Reputations::trust(const PublicKey& volunteer, const std::string& reason) {
  Reputation reputation = volunteers_.reputation_of(volunteer);
  if (reputation.standing != Standing::probation) return;
  reputation.standing = Standing::trusted;
  volunteers_.save_reputation(volunteer, reputation);
  transaction_.add_to_audit_log({AuditNote::Kind::trusted, volunteer, reason});
}

void Reputations::pardon(const PublicKey& volunteer, const std::string& reason) {
  const Reputation before = volunteers_.reputation_of(volunteer);
  if (!before.is_excluded()) return;
  volunteers_.save_reputation(volunteer, {.standing = Standing::probation, .convictions = before.convictions});
  transaction_.add_to_audit_log({AuditNote::Kind::probation, volunteer, reason});
}

void Reputations::end_quarantine_if_due(const PublicKey& volunteer) {
  const Reputation reputation = volunteers_.reputation_of(volunteer);
  if (reputation.standing == Standing::quarantined && transaction_.now() >= reputation.quarantine_ends)
    pardon(volunteer, "Its quarantine has ended.");
}

std::optional<std::string> Reputations::record_conviction(const audit_effect::Convict& conviction) {
  transaction_.add_to_audit_log({AuditNote::Kind::failed, conviction.volunteer,
                                 formatted("The referee's result is another: {}.", conviction.detail),
                                 conviction.unit});
  const Reputation before = volunteers_.reputation_of(conviction.volunteer);
  if (before.is_excluded()) return std::nullopt;
  const bool banned = before.convictions + 1 >= convictions_for_a_ban;
  const std::string outlook =
      banned ? formatted("That has happened {} times, so only the owner can let this volunteer back in.",
                         convictions_for_a_ban)
             : formatted("This volunteer may try again after {} hours, or when the owner lets it.",
                         rules_.quarantine_hours);
  const std::string reason = formatted(
      "The project redid unit {} and got another result ({}). An overclocked, overheating or "
      "faulty card can cause that: lullwork-trainer --self-test checks it. {}",
      conviction.unit, conviction.detail, outlook);
  return exclude(conviction.volunteer, {.standing = banned ? Standing::banned : Standing::quarantined,
                                        .reason = reason,
                                        .quarantine_ends = transaction_.now() + (3600 * rules_.quarantine_hours),
                                        .convictions = before.convictions + 1});
}

std::string Reputations::ban(const PublicKey& volunteer) {
  return exclude(volunteer, {.standing = Standing::banned,
                             .reason = "The project's owner has banned this volunteer.",
                             .convictions = volunteers_.reputation_of(volunteer).convictions});
}

std::string Reputations::exclude(const PublicKey& volunteer, const Reputation& reputation) {
  volunteers_.save_reputation(volunteer, reputation);
  const AuditNote::Kind kind =
      reputation.standing == Standing::banned ? AuditNote::Kind::banned : AuditNote::Kind::quarantined;
  transaction_.add_to_audit_log({kind, volunteer, reputation.reason});
  transaction_.log_after_commit(
      formatted("The volunteer {:.8} is {}. {}", volunteer, reputation.standing, reputation.reason));
  return reputation.reason;
}

}  // namespace lullwork
