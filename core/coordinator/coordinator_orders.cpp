// How the coordinator carries out its owner's orders, and whom it admits.
#include <algorithm>

#include "core/base/binary.h"
#include "core/coordinator/change.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

std::optional<Refusal> refusal_of(const Reputation& reputation) {
  if (reputation.standing == Standing::banned) return Refusal(refused::banned, reputation.reason);
  if (reputation.standing == Standing::quarantined) return Refusal(refused::quarantined, reputation.reason);
  return std::nullopt;
}

Refusal refusal_of(const std::optional<InviteRecord>& invite) {
  const auto refusal = [](RefusalKind kind, std::string_view cause) {
    return Refusal(kind, formatted("{} Ask the project's owner for a new link.", cause));
  };
  if (!invite) return refusal(refused::invite_unknown, "The project does not know this invite.");
  if (invite->state == "revoked") return refusal(refused::invite_revoked, "This invite has been revoked.");
  if (invite->state == "expired") return refusal(refused::invite_expired, "This invite has expired.");
  return refusal(refused::invite_used_up, "This invite is used up.");
}

}  // namespace

// One order's effect.
class Coordinator::AdminHandler {
 public:
  AdminHandler(Coordinator& coordinator, Change& change)
      : setup_(coordinator.setup_), ledger_(coordinator.ledger_), roster_(coordinator.roster_), change_(change) {}

  void on(const order::Look& /*look*/) {}

  void on(const order::SetPaused& set) {
    ledger_.set_paused(set.paused, set.reason);
    if (!set.paused) accept_divergence();
    changed(set.paused ? "The owner paused the project." : "The owner resumed the project.");
  }

  void on(const order::Extend& extend) {
    change_.start_method();
    const int64_t before = ledger_.project().progress.target_tokens;
    if (extend.tokens > max_project_tokens - before) {
      throw Refusal(refused::malformed,
                    formatted("A project may have {} tokens at most.", with_commas(max_project_tokens)));
    }
    change_.tell_method(Extended{extend.tokens});
    const int64_t after = ledger_.project().progress.target_tokens;
    if (after <= before) throw Refusal(refused::malformed, "This project's method cannot be extended.");
    changed(formatted("The owner extended the project to {} tokens.", with_commas(after)));
  }

  void on(const order::SetAdmission& set) {
    ledger_.set_invite_only(set.invite_only);
    // The manifest lists mirrors only while the project is open.
    ledger_.advance_sequence();
    changed(set.invite_only ? "The project now admits by invite only." : "The project is now open to anybody.");
  }

  void on(const order::AddInvite& add) {
    outcome_.invites.push_back(ledger_.add_invite(add.secret_hash, add.terms, setup_.wall_clock()));
    // The link without its secret would otherwise get round the limit, unless what is limited is trust.
    outcome_.became_invite_only =
        (add.terms.seconds || add.terms.uses) && !add.terms.trusted && !change_.rules().invite_only;
    if (outcome_.became_invite_only) on(order::SetAdmission{true});
  }

  void on(const order::RevokeInvite& revoke) {
    if (!ledger_.revoke_invite(revoke.id))
      throw Refusal(refused::not_found, formatted("There is no invite {}. See lullwork invites.", revoke.id));
    outcome_.invites = ledger_.invites(revoke.id - 1, 1, setup_.wall_clock());
  }

  void on(const order::ListInvites& list) {
    outcome_.invites = ledger_.invites(list.after_id, page_items, setup_.wall_clock());
  }

  void on(const order::SetBanned& set) {
    const std::string key = only_volunteer(set.key).key;
    set.banned ? change_.auditor().ban(key) : change_.auditor().pardon(key, "The owner has let it back in.");
    changed(formatted("The owner {} the volunteer {}.", set.banned ? "banned" : "unbanned", key.substr(0, 8)));
    outcome_.volunteers.push_back(only_volunteer(key));
  }

  void on(const order::SetNameHidden& set) {
    const std::string key = only_volunteer(set.key).key;
    ledger_.set_name_hidden(key, set.hidden);
    change_.announce_order();
    outcome_.volunteers.push_back(only_volunteer(key));
  }

  void on(const order::ListVolunteers& list) { outcome_.volunteers = ledger_.people_after(list.after_key, page_items); }

  void on(const order::SetReferee& set) {
    if (set.referee && is_hex(set.key, 32)) roster_.enrol(set.key);
    const std::string key = only_volunteer(set.key).key;
    if (set.referee) {
      change_.auditor().pardon(key, "The owner has named it a referee.");
      change_.auditor().trust(key, "The owner has named it a referee.");
    }
    Reputation reputation = ledger_.trust().reputation_of(key);
    reputation.referee = set.referee;
    ledger_.save_reputation(key, reputation);
    change_.auditor().settle_credit();
    changed(formatted("The volunteer {} is {} referee.", key.substr(0, 8), set.referee ? "now a" : "no longer a"));
    outcome_.volunteers.push_back(only_volunteer(key));
  }

  void on(const order::ListAudits& list) {
    outcome_.audits =
        ledger_.trust().log_after(list.after_id, list.key.empty() ? "" : only_volunteer(list.key).key, page_items);
  }

  void on(const order::RollBack& back) {
    const Controls before = ledger_.controls(setup_.description);
    std::vector<int64_t> kept = before.kept_rounds;
    kept.insert(kept.end(), before.undone_rounds.begin(), before.undone_rounds.end());
    if (std::ranges::count(kept, back.round) == 0) {
      std::vector<std::string> rounds;
      rounds.reserve(kept.size());
      for (const int64_t round : kept) rounds.push_back(std::to_string(round));
      throw Refusal(refused::not_found, kept.empty()
                                            ? "The project has no earlier round to go back to."
                                            : formatted("Round {} is not kept. The project can go back to: {}.",
                                                        back.round, joined(rounds, ", ")));
    }
    change_.drop_open_work("The project went back to an earlier round.");
    HealthLedger& health = ledger_.health();
    const DivergenceRecord divergence = health.divergence();
    health.save_divergence({"", divergence.paused_itself,
                            divergence.first_watched_round > back.round ? 0 : divergence.first_watched_round});
    health.forget_not_finite();
    change_.tell_method(RolledBack{back.round});
    const std::string sentence = back.round < before.round
                                     ? formatted("The owner rolled the project back to round {}.", back.round)
                                     : formatted("The owner undid a rollback, and returned to round {}.", back.round);
    change_.auditor().log("rollback", "", sentence);
    changed(sentence);
  }

  OrderOutcome finish() {
    outcome_.controls = ledger_.controls(setup_.description);
    return std::move(outcome_);
  }

 private:
  // An owner who resumes a diverged project without going back wants to see whether it recovers from here.
  void accept_divergence() {
    HealthLedger& health = ledger_.health();
    const DivergenceRecord before = health.divergence();
    health.save_divergence(
        {.first_watched_round = before.reason.empty() ? before.first_watched_round : ledger_.project().progress.round});
    health.forget_not_finite();
  }

  void changed(std::string remark) {
    change_.announce_order();
    change_.remark(std::move(remark));
  }

  Person only_volunteer(const std::string& start) const {
    const std::vector<Person> found = ledger_.people_with_key(start, 2);
    if (found.size() == 1) return found.front();
    if (found.empty()) {
      throw Refusal(refused::not_found,
                    formatted("No volunteer's key starts with {}. See lullwork volunteers.", printable(start)));
    }
    throw Refusal(refused::malformed,
                  formatted("Several volunteers' keys start with {}. Give more of its digits.", printable(start)));
  }

  const ProjectSetup& setup_;
  Ledger& ledger_;
  Roster& roster_;
  Change& change_;
  OrderOutcome outcome_;
};

OrderOutcome Coordinator::obey(const Order& order, double uptime) {
  Change change(*this, uptime);
  AdminHandler obedience(*this, change);
  std::visit([&](const auto& any) { obedience.on(any); }, order);
  OrderOutcome outcome = obedience.finish();
  change.commit();
  return outcome;
}

void Coordinator::begin_epoch(int64_t least) {
  Change change(*this, 0);
  // Their volunteers may have settled them with the original since, and will not come back for them.
  for (const int64_t unit : ledger_.active_units())
    change.lose_unit(unit, LeaseState::ended, "The project was restored from a backup.");
  ledger_.begin_epoch(least);
  change.commit();
}

void Coordinator::redeem(const FromVolunteer<Join>& join) {
  Change change(*this, uptime_);
  const Reputation reputation = ledger_.trust().reputation_of(join.volunteer);
  if (reputation.standing == Standing::banned) throw Refusal(refused::banned, reputation.reason);
  const std::optional<InviteRecord> invite = ledger_.find_invite(sha256(join.message.secret), setup_.wall_clock());
  const bool is_stranger = reputation.standing == Standing::stranger;
  if (!invite || invite->state != "valid") {
    if (!is_stranger || !change.rules().invite_only) return;
    throw refusal_of(invite);
  }
  const bool promotes = invite->trusted && reputation.standing == Standing::probation && reputation.convictions == 0;
  if (!is_stranger && !promotes) return;
  roster_.enrol(join.volunteer);
  ledger_.use_invite(invite->id, join.volunteer);
  if (invite->trusted) change.auditor().trust(join.volunteer, formatted("Invite {} grants trust.", invite->id));
  change.commit();
}

bool Coordinator::may_read(const std::string& volunteer) const {
  if (!is_invite_only()) return true;
  const Standing standing = ledger_.trust().reputation_of(volunteer).standing;
  return standing != Standing::stranger && standing != Standing::banned;
}

void Coordinator::end_rehearsals() {
  Change change(*this, uptime_);
  for (const std::string& volunteer : ledger_.rehearsal_volunteers()) {
    for (const int64_t unit : ledger_.unsettled_units(volunteer))
      change.lose_unit(unit, LeaseState::rejected, "Its rehearsal has ended.");
  }
  ledger_.remove_rehearsals();
  change.commit();
}

std::optional<Refusal> Coordinator::why_not_admitted(const std::string& volunteer, const Rules& rules) const {
  const Reputation reputation = ledger_.trust().reputation_of(volunteer);
  if (reputation.standing != Standing::stranger || !rules.invite_only) return refusal_of(reputation);
  return Refusal(refused::invite_needed,
                 "This project admits volunteers by invite only. Ask its owner for a link with an invite.");
}

}  // namespace lullwork
