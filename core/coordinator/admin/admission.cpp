#include "core/coordinator/admin/admission.h"

#include "core/coordinator/dispatch.h"
#include "core/coordinator/trust/reputations.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

Refusal refusal_of_invite(InviteState state) {
  const auto refusal = [](RefusalCode code, std::string_view cause) {
    return Refusal(code, formatted("{} Ask the project's owner for a new link.", cause));
  };
  switch (state) {
    case InviteState::revoked:
      return refusal(RefusalCode::invite_revoked, "This invite has been revoked.");
    case InviteState::expired:
      return refusal(RefusalCode::invite_expired, "This invite has expired.");
    case InviteState::used_up:
      return refusal(RefusalCode::invite_used_up, "This invite is used up.");
    case InviteState::valid:
    case InviteState::unknown:
      break;
  }
  return refusal(RefusalCode::invite_unknown, "The project does not know this invite.");
}

}  // namespace

bool Admission::may_read(const PublicKey& volunteer) const {
  if (!is_invite_only()) return true;
  const Standing standing = ledger_.volunteers().reputation_of(volunteer).standing;
  return standing != Standing::stranger && standing != Standing::banned;
}

std::optional<Refusal> Admission::why_not_admitted(const PublicKey& volunteer, const OwnerRules& rules) const {
  const Reputation reputation = ledger_.volunteers().reputation_of(volunteer);
  if (reputation.standing == Standing::banned) return Refusal(RefusalCode::banned, reputation.reason);
  if (reputation.standing == Standing::quarantined) return Refusal(RefusalCode::quarantined, reputation.reason);
  if (reputation.standing != Standing::stranger || !rules.invite_only) return std::nullopt;
  return Refusal(RefusalCode::invite_needed,
                 "This project admits volunteers by invite only. Ask its owner for a link with an invite.");
}

void Admission::redeem(const FromVolunteer<Join>& join) {
  ProjectTransaction transaction(context_, context_.clock.last_uptime());
  const Reputation reputation = ledger_.volunteers().reputation_of(join.volunteer);
  if (reputation.standing == Standing::banned) throw Refusal(RefusalCode::banned, reputation.reason);
  const InviteRecord invite =
      ledger_.invites().find(sha256(join.message.secret), context_.setup.wall_clock()).value_or(InviteRecord{});
  const bool is_stranger = reputation.standing == Standing::stranger;
  if (invite.state != InviteState::valid) {
    if (!is_stranger || !transaction.rules().invite_only) return;
    throw refusal_of_invite(invite.state);
  }
  const bool promotes = invite.trusted && reputation.standing == Standing::probation && reputation.convictions == 0;
  if (!is_stranger && !promotes) return;
  context_.roster.enrol(join.volunteer);
  ledger_.invites().use(invite.id, join.volunteer);
  if (invite.trusted) Reputations(transaction).trust(join.volunteer, formatted("Invite {} grants trust.", invite.id));
  transaction.commit();
}

void Admission::check_invite(const Hash& secret_hash) const {
  const InviteRecord invite = ledger_.invites().find(secret_hash, context_.setup.wall_clock()).value_or(InviteRecord{});
  if (invite.state != InviteState::valid && is_invite_only()) throw refusal_of_invite(invite.state);
}

void Admission::end_rehearsals() {
  ProjectTransaction transaction(context_, context_.clock.last_uptime());
  const std::vector<PublicKey> volunteers = ledger_.invites().rehearsal_volunteers();
  for (const PublicKey& volunteer : volunteers) {
    for (const int64_t unit : ledger_.leases().unsettled_units(volunteer))
      end_lease(transaction, unit, LeaseState::rejected, "Its rehearsal has ended.");
  }
  for (const PublicKey& volunteer : volunteers) {
    ledger_.credit().void_all_of(volunteer);
    ledger_.audit_log().remove_all_of(volunteer);
    ledger_.volunteers().remove(volunteer);
  }
  ledger_.invites().remove_rehearsal_invites();
  transaction.commit();
}

}  // namespace lullwork
