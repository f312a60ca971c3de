#include "core/coordinator/dispatch.h"

#include <iterator>

#include "core/coordinator/method_store.h"
#include "core/coordinator/trust/audit_store.h"
#include "core/coordinator/trust/reputations.h"
#include "core/coordinator/trust/settlement.h"

namespace lullwork {
namespace {

// The Dispatcher carries out actions one at a time. An action returns those that follow from it, which go on a stack
// and so run before any that were waiting. Neither state machine is ever entered while it is running.
class Dispatcher {
 public:
  struct WithdrawTask {
    int64_t task;
  };
  struct AnnounceNewWeights {};
  struct LogMessage {
    std::string text;
  };
  using Action = std::variant<AuditEffect, Verification, Referral, WithdrawTask, AnnounceNewWeights, LogMessage>;
  using Actions = std::vector<Action>;

  explicit Dispatcher(ProjectTransaction& transaction) : transaction_(transaction), ledger_(transaction.ledger()) {}

  void run(Actions actions) {
    push(std::move(actions));
    while (!stack_.empty()) {
      const Action action = std::move(stack_.back());
      stack_.pop_back();
      push(std::visit([&](const auto& typed) { return carry_out(typed); }, action));
    }
  }

  static Actions consequences_of(const Decision& decision) {
    Actions actions;
    for (const int64_t task : decision.withdrawn) actions.emplace_back(WithdrawTask{task});
    for (const auto& [task, reason] : decision.suspects)
      actions.emplace_back(audit_effect::Send{task, audit_event::Suspected{reason}});
    actions.insert(actions.end(), decision.verified.begin(), decision.verified.end());
    actions.insert(actions.end(), decision.referrals.begin(), decision.referrals.end());
    if (!decision.heads.empty() || (decision.progress && decision.progress->finished))
      actions.emplace_back(AnnounceNewWeights{});
    return actions;
  }

  // All the volunteer's results fail and all its leases close before any audit moves on, so none can rely on them.
  Actions begin_revoking(const PublicKey& volunteer, const std::string& reason) {
    Actions reviews;
    for (const PendingCredit& pending : ledger_.credit().pending_of(volunteer)) {
      ledger_.credit().void_pending(pending.unit, reason);
      const bool has_inputs = transaction_.context().has_inputs_of(ledger_.leases().get(pending.task).job);
      const Actions effects =
          carry_out(audit_effect::Send{pending.task, audit_event::Disqualified{pending.unit, has_inputs}});
      reviews.insert(reviews.end(), effects.begin(), effects.end());
    }
    Actions actions;
    // Leases that have ended are rejected too, since they could still earn.
    for (const int64_t unit : ledger_.leases().unsettled_units(volunteer))
      actions.emplace_back(audit_effect::EndLease{unit, reason, LeaseState::rejected});
    actions.insert(actions.end(), reviews.begin(), reviews.end());
    transaction_.announce_work();
    return actions;
  }

 private:
  void push(Actions actions) {
    stack_.insert(stack_.end(), std::make_move_iterator(actions.rbegin()), std::make_move_iterator(actions.rend()));
  }

  Actions carry_out(const AuditEffect& effect) {
    return std::visit([&](const auto& typed) { return carry_out_effect(typed); }, effect);
  }

  Actions carry_out(const Verification& verification) {
    const auto& [unit, verifier, detail] = verification;
    return {
        audit_effect::Send{unit, audit_event::Verified{ledger_.leases().get(verifier).volunteer,
                                                       formatted("Unit {} has verified it: {}.", verifier, detail)}}};
  }

  Actions carry_out(const Referral& referral) {
    Actions actions = carry_out_effect(audit_effect::Send{referral.unit, audit_event::Referred{referral.doubt}});
    if (ledger_.audits().of_task(referral.unit).is_open())
      ledger_.audits().save_check(referral.unit, referral.job, referral.tokens);
    return actions;
  }

  Actions carry_out(const WithdrawTask& withdrawal) {
    close_lease(withdrawal.task, LeaseState::ended, no_longer_needed);
    return {audit_effect::Send{withdrawal.task, audit_event::Withdrawn{}}};
  }

  Actions carry_out(const AnnounceNewWeights& /*announcement*/) {
    Actions actions;
    for (const Audit& audit : ledger_.audits().all()) {
      // Thousands of audits may be waiting for a referee, and the event would change none of them.
      if (!audit.needs_referee()) actions.emplace_back(audit_effect::Send{audit.task, audit_event::NewWeights{}});
    }
    actions.emplace_back(audit_effect::SettleCredit{});
    return actions;
  }

  Actions carry_out(const LogMessage& message) {
    transaction_.log_after_commit(message.text);
    return {};
  }

  Actions carry_out_effect(const audit_effect::Send& send) {
    const std::vector<AuditEffect> effects = apply_audit_event(transaction_, send.task, send.event);
    return {effects.begin(), effects.end()};
  }

  Actions carry_out_effect(const AuditNote& note) {
    transaction_.add_to_audit_log(note);
    return {};
  }

  Actions carry_out_effect(const audit_effect::Pass& pass) {
    Reputations(transaction_).record_pass(pass);
    return {};
  }

  Actions carry_out_effect(const audit_effect::Convict& conviction) {
    const std::optional<std::string> reason = Reputations(transaction_).record_conviction(conviction);
    return reason ? begin_revoking(conviction.volunteer, *reason) : Actions();
  }

  Actions carry_out_effect(const audit_effect::Deliver& delivery) {
    ResultArrived arrived = arrival_of(ledger_.leases().get(delivery.unit), transaction_.setup());
    arrived.doubted = delivery.doubted;
    arrived.scale = delivery.scale;
    return consequences_of(apply_method_event(transaction_, arrived));
  }

  Actions carry_out_effect(const audit_effect::ReportLost& lost) {
    return consequences_of(apply_method_event(transaction_, UnitLost{lost.task}));
  }

  Actions carry_out_effect(const audit_effect::ReportJudgement& judgement) {
    return consequences_of(
        apply_method_event(transaction_, ResultJudged{judgement.task, judgement.is_accepted, judgement.is_confirmed}));
  }

  Actions carry_out_effect(const audit_effect::EndLease& end) {
    Actions actions;
    if (const std::optional<Lease> lease = close_lease(end.unit, end.state, end.reason))
      actions.emplace_back(audit_effect::Send{lease->task, audit_event::LeaseLost{lease->role}});
    actions.emplace_back(LogMessage{formatted("Unit {}: {}", end.unit, end.reason)});
    return actions;
  }

  Actions carry_out_effect(const audit_effect::SettleCredit& /*settlement*/) {
    settle_credit(ledger_);
    return {};
  }

  Actions carry_out_effect(const audit_effect::AnnounceWork& /*announcement*/) {
    transaction_.announce_work();
    return {};
  }

  // Returns the lease if it was active.
  std::optional<Lease> close_lease(int64_t unit, LeaseState state, const std::string& reason) {
    std::optional<Lease> lease = ledger_.leases().find(unit);
    if (!lease || lease->is_settled()) return std::nullopt;
    const bool was_active = lease->state == LeaseState::active;
    if (was_active) transaction_.note_lease_lost(lease->holder());
    lease->state = state;
    lease->reason = reason;
    ledger_.leases().update(*lease);
    return was_active ? lease : std::nullopt;
  }

  ProjectTransaction& transaction_;
  Ledger& ledger_;
  Actions stack_;
};

}  // namespace

Decision tell_method(ProjectTransaction& transaction, const Event& event) {
  Decision decision = apply_method_event(transaction, event);
  Dispatcher(transaction).run(Dispatcher::consequences_of(decision));
  return decision;
}

void start_method(ProjectTransaction& transaction) {
  transaction.ledger().curve().set_rows_once(transaction.setup().curve_rows);
  if (transaction.ledger().project().read().method_state.empty()) tell_method(transaction, Started{});
}

void tell_audit(ProjectTransaction& transaction, int64_t task, const AuditEvent& event) {
  Dispatcher(transaction).run({audit_effect::Send{task, event}});
}

void end_lease(ProjectTransaction& transaction, int64_t unit, LeaseState state, const std::string& reason) {
  Dispatcher(transaction).run({audit_effect::EndLease{unit, reason, state}});
}

void drop_open_work(ProjectTransaction& transaction, const std::string& reason) {
  Ledger& ledger = transaction.ledger();
  for (const Audit& audit : ledger.audits().all()) tell_audit(transaction, audit.task, audit_event::RolledBack{});
  for (const int64_t unit : ledger.leases().active_units()) end_lease(transaction, unit, LeaseState::ended, reason);
  ledger.owner_jobs().clear();
  // The epoch comes from the clock, as a restore's does, so that neither can repeat an epoch of the other.
  ledger.project().begin_epoch(1000 * transaction.setup().wall_clock());
}

void revoke_work(ProjectTransaction& transaction, const PublicKey& volunteer, const std::string& reason) {
  Dispatcher dispatcher(transaction);
  dispatcher.run(dispatcher.begin_revoking(volunteer, reason));
}

}  // namespace lullwork
