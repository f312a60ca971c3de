#include "core/coordinator/admin/admin_handler.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/coordinator/dispatch.h"
#include "core/coordinator/health/divergence_guard.h"
#include "core/coordinator/trust/reputations.h"
#include "core/coordinator/trust/settlement.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

// An AdminHandler carries out one command, and collects its result.
class AdminHandler {
 public:
  explicit AdminHandler(ProjectTransaction& transaction)
      : transaction_(transaction), setup_(transaction.setup()), ledger_(transaction.ledger()) {}

  void on(const admin::GetControls& /*get*/) {}

  void on(const admin::SetPaused& set) {
    ledger_.project().set_paused(set.paused, set.reason);
    if (!set.paused) DivergenceGuard(transaction_).on_resumed();
    announce(set.paused ? "The owner paused the project." : "The owner resumed the project.");
  }

  void on(const admin::Extend& extend) {
    start_method(transaction_);
    const int64_t before = ledger_.project().read().progress.target_tokens;
    if (extend.tokens > max_project_tokens - before) {
      throw Refusal(RefusalCode::malformed,
                    formatted("A project may have {} tokens at most.", with_commas(max_project_tokens)));
    }
    tell_method(transaction_, Extended{extend.tokens});
    const int64_t after = ledger_.project().read().progress.target_tokens;
    if (after <= before) throw Refusal(RefusalCode::malformed, "This project's method cannot be extended.");
    announce(formatted("The owner extended the project to {} tokens.", with_commas(after)));
  }

  void on(const admin::Finish& /*finish*/) {
    const ProjectRecord before = ledger_.project().read();
    if (before.progress.round == 0)
      throw Refusal(RefusalCode::malformed, "The project has not finished a round yet, so there is no model to keep.");
    if (before.method_finished || before.progress.round == before.progress.rounds) return;
    drop_open_work(transaction_, "The owner ended the project.");
    tell_method(transaction_, RoundRestarted{.ends_project = true});
    if (ledger_.project().read().progress.rounds != before.progress.round)
      throw Refusal(RefusalCode::malformed,
                    "This project's method cannot end early. Pause the project, and export what it has.");
    announce(formatted("The owner ended the project after round {}.", before.progress.round));
  }

  void on(const admin::UseAddedData& /*use*/) {
    if (ledger_.project().read().method_state.empty()) return;
    drop_open_work(transaction_, "The owner added data, so the round began again.");
    ledger_.curve().disqualify_all();
    tell_method(transaction_, RoundRestarted{.has_new_data = true});
    announce("The owner added data. The held-out loss now covers it too.");
  }

  void on(const admin::SetAdmission& set) {
    ledger_.project().set_invite_only(set.invite_only);
    // The manifest lists mirrors only while the project is open.
    ledger_.project().advance_sequence();
    announce(set.invite_only ? "The project now admits by invite only." : "The project is now open to anybody.");
  }

  void on(const admin::AddInvite& add) {
    result_.invites.push_back(ledger_.invites().add(add.secret_hash, add.terms, setup_.wall_clock()));
    // In an open project, the link without its secret would get round the invite's limits, unless they limit trust.
    result_.became_invite_only =
        (add.terms.seconds || add.terms.uses) && !add.terms.trusted && !transaction_.rules().invite_only;
    if (result_.became_invite_only) on(admin::SetAdmission{true});
  }

  void on(const admin::RevokeInvite& revoke) {
    if (!ledger_.invites().revoke(revoke.id))
      throw Refusal(RefusalCode::not_found, formatted("There is no invite {}. See lullwork invites.", revoke.id));
    result_.invites = ledger_.invites().after(revoke.id - 1, 1, setup_.wall_clock());
  }

  void on(const admin::ListInvites& list) {
    result_.invites = ledger_.invites().after(list.after_id, admin_page_size, setup_.wall_clock());
  }

  void on(const admin::SetBanned& set) {
    const PublicKey key = only_volunteer(set.key_prefix).key;
    if (set.banned) {
      revoke_work(transaction_, key, Reputations(transaction_).ban(key));
    } else {
      Reputations(transaction_).pardon(key, "The owner has let it back in.");
    }
    announce(formatted("The owner {} the volunteer {:.8}.", set.banned ? "banned" : "unbanned", key));
    result_.volunteers.push_back(only_volunteer(key.hex()));
  }

  void on(const admin::SetNameHidden& set) {
    const PublicKey key = only_volunteer(set.key_prefix).key;
    ledger_.volunteers().set_name_hidden(key, set.hidden);
    transaction_.announce_command();
    result_.volunteers.push_back(only_volunteer(key.hex()));
  }

  void on(const admin::ListVolunteers& list) {
    result_.volunteers = ledger_.volunteers().after(list.after_key, admin_page_size);
  }

  void on(const admin::SetReferee& set) {
    if (set.referee && is_hex(set.key_prefix, 32)) transaction_.context().roster.enrol(PublicKey(set.key_prefix));
    const PublicKey key = only_volunteer(set.key_prefix).key;
    if (set.referee) {
      constexpr const char* reason = "The owner has named it a referee.";
      Reputations(transaction_).pardon(key, reason);
      Reputations(transaction_).trust(key, reason);
    }
    Reputation reputation = ledger_.volunteers().reputation_of(key);
    reputation.referee = set.referee;
    ledger_.volunteers().save_reputation(key, reputation);
    settle_credit(ledger_);
    announce(formatted("The volunteer {:.8} is {} referee.", key, set.referee ? "now a" : "no longer a"));
    result_.volunteers.push_back(only_volunteer(key.hex()));
  }

  void on(const admin::ListAudits& list) {
    const PublicKey key = list.key_prefix.empty() ? PublicKey() : only_volunteer(list.key_prefix).key;
    result_.audits = ledger_.audit_log().after(list.after_id, key, admin_page_size);
  }

  void on(const admin::RollBack& back) {
    const ProjectControls before = ledger_.project().controls(setup_.description);
    require_kept(back.round, before);
    drop_open_work(transaction_, "The project went back to an earlier round.");
    DivergenceGuard(transaction_).on_rolled_back(back.round);
    tell_method(transaction_, RolledBack{back.round});
    const std::string message = back.round < before.round
                                    ? formatted("The owner rolled the project back to round {}.", back.round)
                                    : formatted("The owner undid a rollback, and returned to round {}.", back.round);
    transaction_.add_to_audit_log({.kind = AuditNote::Kind::rollback, .detail = message});
    announce(message);
  }

  AdminResult finish() {
    result_.controls = ledger_.project().controls(setup_.description);
    return std::move(result_);
  }

 private:
  static void require_kept(int64_t round, const ProjectControls& controls) {
    std::vector<int64_t> kept = controls.kept_rounds;
    kept.insert(kept.end(), controls.undone_rounds.begin(), controls.undone_rounds.end());
    if (std::ranges::count(kept, round) > 0) return;
    if (kept.empty()) throw Refusal(RefusalCode::not_found, "The project has no earlier round to go back to.");
    std::vector<std::string> numbers;
    numbers.reserve(kept.size());
    for (const int64_t kept_round : kept) numbers.push_back(std::to_string(kept_round));
    throw Refusal(RefusalCode::not_found,
                  formatted("Round {} is not kept. The project can go back to: {}.", round, joined(numbers, ", ")));
  }

  void announce(std::string message) {
    transaction_.announce_command();
    transaction_.log_after_commit(std::move(message));
  }

  VolunteerRecord only_volunteer(const std::string& key_prefix) const {
    const std::vector<VolunteerRecord> found = ledger_.volunteers().with_key_prefix(key_prefix, 2);
    if (found.size() == 1) return found.front();
    if (found.empty()) {
      throw Refusal(RefusalCode::not_found,
                    formatted("No volunteer's key starts with {}. See lullwork volunteers.", printable(key_prefix)));
    }
    throw Refusal(RefusalCode::malformed,
                  formatted("Several volunteers' keys start with {}. Give more of its digits.", printable(key_prefix)));
  }

  ProjectTransaction& transaction_;
  const ProjectSetup& setup_;
  Ledger& ledger_;
  AdminResult result_;
};

}  // namespace

AdminResult execute_admin_command(ProjectTransaction& transaction, const AdminCommand& command) {
  AdminHandler handler(transaction);
  std::visit([&](const auto& typed) { handler.on(typed); }, command);
  return handler.finish();
}

}  // namespace lullwork
