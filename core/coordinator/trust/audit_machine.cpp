#include "core/coordinator/trust/audit_machine.h"

#include <algorithm>
#include <tuple>

#include "core/base/random.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

// A result is held back for the time that its twin should take, and for this much longer.
constexpr double twin_grace_seconds = 10;
// A referee checks one in this many pairs of twins that could pass by themselves. So two volunteers who collude, and
// have made sure of being each other's twins, are not safe either.
constexpr uint64_t spot_check_interval = 4;

// An AuditStep works out one transition.
class AuditStep {
 public:
  AuditStep(AuditTransition& transition, double now, uint64_t seed)
      : state_(transition.state),
        audit_(transition.state.audit),
        results_(transition.state.results),
        effects_(transition.effects),
        now_(now),
        seed_(seed) {}

  void on(const audit_event::Picked& picked) {
    audit_ = {.task = audit_.task, .phase = AuditPhase::awaiting_twin, .speed = picked.speed};
    effects_.emplace_back(audit_effect::AnnounceWork{});
  }

  void on(const audit_event::Screened& screened) {
    for (CheckedResult& result : results_) {
      if (result.unit == screened.unit) set_doubt(result, screened.doubt);
    }
    if (audit_.is_open()) return;
    screened.arrived_earlier ? open_for_referee(Delivery::delivered, screened.unit)
                             : open_for_referee(Delivery::pending);
  }

  void on(const audit_event::ResultAccepted& accepted) {
    // No round screens late work, so a cheat could make any amount of it unless it is replayed.
    if (!audit_.is_open() && accepted.late && !accepted.replays && accepted.has_inputs)
      open_for_referee(Delivery::unwanted);
    if (!audit_.is_open()) {
      if (!accepted.late && accepted.role == LeaseRole::work)
        effects_.emplace_back(audit_effect::Deliver{accepted.unit});
      effects_.emplace_back(audit_effect::SettleCredit{});
    } else if (accepted.replays) {
      rule(*accepted.replays, accepted.unit);
    } else {
      review();
    }
  }

  void on(const audit_event::LeaseLost& lost) {
    if (audit_.is_open()) return review();
    if (lost.role == LeaseRole::work) effects_.emplace_back(audit_effect::ReportLost{audit_.task});
  }

  void on(const audit_event::Withdrawn& /*withdrawn*/) {
    if (!audit_.is_open()) return;
    audit_.delivery = Delivery::unwanted;
    // A twin is still wanted if there is a result to check.
    if (results_.empty()) end_active_leases(no_longer_needed);
    continue_with(audit_event::Review{});
  }

  void on(const audit_event::Suspected& suspected) {
    const bool was_open = audit_.is_open();
    for (CheckedResult& result : results_) {
      if (!result.awaits_verdict() || result.late || result.is_doubted()) continue;
      set_doubt(result, {suspected.reason});
      was_open ? call_referee() : open_for_referee(Delivery::delivered, result.unit);
      // The method raised this doubt, and need not be told of it.
      if (audit_.delivery == Delivery::delivered) audit_.delivery = Delivery::delivered_as_doubted;
    }
  }

  void on(const audit_event::Verified& verified) {
    for (CheckedResult& result : results_) {
      if (result.awaits_verdict()) pass(result, verified.witness, verified.detail);
    }
  }

  void on(const audit_event::Referred& referred) {
    if (!any_awaits_verdict()) return report_judgement(referred.doubt.empty());
    if (!referred.doubt.empty()) set_doubt(results_.front(), {referred.doubt});
    open_for_referee(Delivery::unwanted);
  }

  void on(const audit_event::NewWeights& /*weights*/) {
    if (audit_.is_open() && !audit_.needs_referee() && std::ranges::none_of(state_.leases, &LeaseSummary::is_active))
      call_referee();
  }

  void on(const audit_event::RolledBack& /*rollback*/) {
    if (audit_.is_open()) audit_.delivery = Delivery::unwanted;
  }

  void on(const audit_event::InputLost& /*lost*/) {
    constexpr const char* reason = "A file that it needs was damaged on the server's disk.";
    end_active_leases(reason);
    continue_with(audit_event::Abandoned{reason});
  }

  void on(const audit_event::ServerReplayed& replayed) {
    if (!audit_.is_open()) return;
    const char* const how = replayed.replays.second ? " again, in another precision" : "";
    effects_.emplace_back(AuditNote{.kind = AuditNote::Kind::replayed,
                                    .detail = formatted("The server's own trainer replayed it{}.", how),
                                    .unit = audit_.task});
    rule(replayed.replays, 0);
  }

  void on(const audit_event::ServerDeclined& declined) {
    if (!audit_.is_open()) return;
    if (!declined.has_referee) return abandon(declined.reason + " Name a referee: see lullwork referee.");
    audit_.server_declined = true;
    effects_.emplace_back(audit_effect::AnnounceWork{});
  }

  void on(const audit_event::RefereeOverdue& /*overdue*/) {
    if (!is_with_referee(state_.leases)) abandon("No referee came.");
  }

  void on(const audit_event::Abandoned& abandoned) { abandon(abandoned.reason); }

  void on(const audit_event::Disqualified& disqualified) {
    for (CheckedResult& result : results_) {
      const bool is_final = result.verdict == AuditVerdict::passed || result.verdict == AuditVerdict::failed;
      if (result.unit != disqualified.unit || is_final) continue;
      result.verdict = AuditVerdict::failed;
      continue_with(audit_event::ResultRevoked{disqualified.has_inputs});
    }
  }

  void on(const audit_event::Review& /*review*/) { review(); }

  void on(const audit_event::ResultRevoked& revoked) {
    if (audit_.is_open()) return review();
    // Without the inputs, the method has no weights to go back to.
    if (revoked.has_inputs) effects_.emplace_back(audit_effect::ReportLost{audit_.task});
  }

  void on(const audit_event::RulingApplied& ruling) {
    if (!audit_.is_open()) return;
    if (!ruling.needs_second_replay) return dismiss_referee();
    // Twins that agree with each other, but not with the referee, must not pass for want of a second replay.
    call_referee(AuditPhase::awaiting_referee);
    review();
  }

  void on(const audit_event::Close& /*close*/) {
    if (audit_.is_open() && !results_.empty() && !can_be_replayed(state_.job)) report_judgement(true);
    audit_ = {.task = audit_.task};
    end_active_leases(no_longer_needed);
    effects_.emplace_back(audit_effect::SettleCredit{});
    effects_.emplace_back(audit_effect::AnnounceWork{});
  }

 private:
  static bool is_usable(const CheckedResult& result) { return !result.late && result.verdict != AuditVerdict::failed; }

  // `otherwise` counts if the task's result has been forgotten. Any later result is a referee's.
  void report_judgement(bool otherwise) {
    const bool is_accepted =
        results_.empty() ? otherwise : is_usable(results_.front()) && !results_.front().is_doubted();
    const bool is_confirmed = !results_.empty() && results_.front().verdict == AuditVerdict::passed;
    effects_.emplace_back(audit_effect::ReportJudgement{audit_.task, is_accepted, is_confirmed});
  }

  bool any_awaits_verdict() const { return std::ranges::any_of(results_, &CheckedResult::awaits_verdict); }

  // Compares twins or calls a referee if it is time to, keeps the method up to date, and closes a finished audit.
  void review() {
    if (!audit_.is_open()) return;
    const bool expects_result = std::ranges::any_of(
        state_.leases, [](const LeaseSummary& lease) { return lease.is_active() && lease.role != LeaseRole::referee; });
    bool twins_passed = false;
    if (!audit_.needs_referee() && any_awaits_verdict()) {
      const bool round_is_over =
          audit_.delivery == Delivery::unwanted || results_.front().round <= state_.published_round;
      if (results_.size() >= 2) {
        twins_passed = compare_twins();
      } else if (results_.front().is_doubted() || (!expects_result && round_is_over)) {
        call_referee();
      }
    }
    if (expects_result && hold_for_twin()) return;
    const bool can_report = !expects_result || std::ranges::any_of(results_, is_usable);
    const bool reported = can_report && report_to_method();
    if (twins_passed && reported) audit_.phase = AuditPhase::twins_passed;
    if (!expects_result && !any_awaits_verdict()) continue_with(audit_event::Close{});
  }

  // A result that is doubted or from a newcomer is kept from the method for a while. Returns true during that time.
  bool hold_for_twin() {
    if (!any_awaits_verdict() || audit_.delivered_unit != 0) return false;
    if (results_.front().from_trusted && !results_.front().is_doubted()) return false;
    if (audit_.twin_deadline == 0) {
      const double expected_seconds = static_cast<double>(state_.tokens) / std::max(audit_.speed, 1e-3);
      audit_.twin_deadline = now_ + expected_seconds + twin_grace_seconds;
    }
    return now_ < audit_.twin_deadline;
  }

  // Returns null if no result is usable. Among equals, the result that the method has already is preferred.
  const CheckedResult* best_result() const {
    const auto rank = [&](const CheckedResult& result) {
      return std::tuple(!result.is_doubted(), !result.doubt.is_raised(), result.unit == audit_.delivered_unit);
    };
    const CheckedResult* best = nullptr;
    for (const CheckedResult& result : results_) {
      if (is_usable(result) && (best == nullptr || rank(result) > rank(*best))) best = &result;
    }
    return best;
  }

  // Gives the method the best result, or says that there is none. Returns false if the method needs no news.
  bool report_to_method() {
    if (audit_.delivery == Delivery::unwanted) return false;
    const CheckedResult* const best = best_result();
    if (best == nullptr) {
      audit_.delivery = Delivery::unwanted;
      audit_.delivered_unit = 0;
      effects_.emplace_back(audit_effect::ReportLost{audit_.task});
      return true;
    }
    const bool doubted = best->is_doubted();
    const Delivery delivery = doubted ? Delivery::delivered_as_doubted : Delivery::delivered;
    if (best->unit == audit_.delivered_unit && delivery == audit_.delivery) return false;
    audit_.delivery = delivery;
    audit_.delivered_unit = best->unit;
    effects_.emplace_back(audit_effect::Deliver{best->unit, doubted, doubted ? best->doubt.scale : 1});
    return true;
  }

  // Compares the first result with the latest. Returns true if they pass, and otherwise calls a referee.
  bool compare_twins() {
    CheckedResult& first = results_.front();
    CheckedResult& second = results_.back();
    const Comparison comparison = compare(state_.job, first.fingerprint, second.fingerprint);
    if (comparison.finding != Comparison::Finding::same) {
      dispute(first, second, comparison.detail);
      dispute(second, first, comparison.detail);
      call_referee();
      return false;
    }
    // Twins that agree on a result which looks wrong may be colluding.
    if (first.is_doubted() || second.is_doubted() || first.verdict == AuditVerdict::failed) {
      share_doubt(second, first);
      share_doubt(first, second);
      call_referee(AuditPhase::awaiting_referee);
      return false;
    }
    // Two newcomers may be colluding too.
    const bool both_are_new = !first.from_trusted && !second.from_trusted;
    if (both_are_new || results_.size() > 2 || Random(~seed_ + audit_.task).below(spot_check_interval) == 0) {
      call_referee(AuditPhase::awaiting_confirmation);
      return false;
    }
    if (first.awaits_verdict())
      pass(first, second.volunteer, formatted("Unit {} agrees: {}.", second.unit, comparison.detail));
    if (second.awaits_verdict())
      pass(second, first.volunteer, formatted("Unit {} agrees: {}.", first.unit, comparison.detail));
    return true;
  }

  void dispute(CheckedResult& result, const CheckedResult& twin, const std::string& detail) {
    // A newcomer's word does not outweigh that of a trusted volunteer.
    result.disputed = !result.from_trusted || twin.from_trusted;
    note(AuditNote::Kind::disputed, result, formatted("Unit {} differs: {}.", twin.unit, detail));
  }

  // What is wrong with one of two equal results is wrong with the other.
  void share_doubt(const CheckedResult& from, CheckedResult& to) {
    if (from.doubt.is_raised() && !to.doubt.is_raised() && to.awaits_verdict()) set_doubt(to, from.doubt);
  }

  // Judges the results by a referee's replays. `referee_unit` is the referee's own unit, or zero for the server.
  void rule(const Replays& replays, int64_t referee_unit) {
    std::vector<audit_effect::Convict> convictions;
    for (CheckedResult& result : results_) {
      if (!result.awaits_verdict()) continue;
      if (result.unit == referee_unit) {
        result.verdict = AuditVerdict::passed;
      } else if (const std::optional<Comparison> comparison = judge(state_.job, result.fingerprint, replays)) {
        give_verdict(result, *comparison, convictions);
      } else {
        await_second_replay(result, replays.first);
      }
    }
    effects_.insert(effects_.end(), convictions.begin(), convictions.end());
    continue_with(audit_event::RulingApplied{.needs_second_replay = any_awaits_verdict()});
  }

  void give_verdict(CheckedResult& result, const Comparison& comparison,
                    std::vector<audit_effect::Convict>& convictions) {
    switch (comparison.finding) {
      case Comparison::Finding::same:
        return pass(result, PublicKey(), formatted("The referee agrees: {}.", comparison.detail));
      case Comparison::Finding::unclear:
        return leave_unproven(result,
                              formatted("The referee's result is neither alike nor unlike: {}.", comparison.detail));
      case Comparison::Finding::different:
        result.verdict = AuditVerdict::failed;
        return convictions.push_back({result.unit, result.volunteer, comparison.detail});
    }
  }

  // The doubt keeps the result out of the model meanwhile, and from earning if the second replay never comes.
  void await_second_replay(CheckedResult& result, const Fingerprint& first_replay) {
    const Comparison comparison = compare(state_.job, result.fingerprint, first_replay);
    if (comparison.finding != Comparison::Finding::different || (result.doubt.is_raised() && !result.doubt.by_norms))
      return;
    set_doubt(result, {formatted("It points another way than the referee's result ({}).", comparison.detail),
                       result.doubt.scale});
  }

  // Gives every result a verdict without a replay.
  void abandon(const std::string& reason) {
    if (!audit_.is_open()) return;
    for (CheckedResult& result : results_) {
      if (!result.awaits_verdict()) continue;
      if (audit_.twins_agree() && !result.is_doubted()) {
        const CheckedResult& twin = result.unit == results_.front().unit ? results_.back() : results_.front();
        pass(result, twin.volunteer, formatted("Unit {} agrees. {}", twin.unit, reason));
      } else {
        leave_unproven(result, reason);
      }
    }
    dismiss_referee();
  }

  void open_for_referee(Delivery delivery, int64_t delivered_unit = 0) {
    audit_ = {.task = audit_.task, .delivery = delivery, .delivered_unit = delivered_unit};
    call_referee(AuditPhase::awaiting_referee);
  }

  void call_referee() {
    call_referee(audit_.twins_agree() ? AuditPhase::awaiting_confirmation : AuditPhase::awaiting_referee);
  }

  void call_referee(AuditPhase phase) {
    if (!audit_.needs_referee()) audit_.referee_deadline = now_ + state_.referee_wait_seconds;
    audit_.phase = phase;
    effects_.emplace_back(audit_effect::AnnounceWork{});
  }

  // If a lease is still active, the audit stays open to check that lease's result when it comes.
  void dismiss_referee() {
    audit_.phase = AuditPhase::awaiting_twin;
    review();
  }

  void set_doubt(CheckedResult& result, const Doubt& doubt) {
    result.doubt = doubt;
    if (doubt.is_raised()) note(AuditNote::Kind::doubted, result, doubt.reason);
  }

  void pass(CheckedResult& result, const PublicKey& witness, std::string detail) {
    result.verdict = AuditVerdict::passed;
    effects_.emplace_back(audit_effect::Pass{result.unit, result.volunteer, witness, std::move(detail)});
  }

  void leave_unproven(CheckedResult& result, std::string detail) {
    result.verdict = AuditVerdict::unproven;
    note(AuditNote::Kind::unproven, result, std::move(detail));
  }

  void note(AuditNote::Kind kind, const CheckedResult& result, std::string detail) {
    effects_.emplace_back(AuditNote{kind, result.volunteer, std::move(detail), result.unit});
  }

  void end_active_leases(const char* reason) {
    for (const LeaseSummary& lease : state_.leases) {
      if (lease.is_active()) effects_.emplace_back(audit_effect::EndLease{lease.unit, reason});
    }
  }

  void continue_with(AuditEvent event) { effects_.emplace_back(audit_effect::Send{audit_.task, std::move(event)}); }

  const TaskState& state_;
  Audit& audit_;
  std::vector<CheckedResult>& results_;
  std::vector<AuditEffect>& effects_;
  double now_;
  uint64_t seed_;
};

}  // namespace

AuditTransition audit_transition(TaskState state, const AuditEvent& event, double now, uint64_t seed) {
  AuditTransition transition{std::move(state)};
  AuditStep step(transition, now, seed);
  std::visit([&](const auto& typed) { step.on(typed); }, event);
  return transition;
}

std::vector<AuditEvent> due_audit_events(const Audit& audit, double now, bool referee_is_expected) {
  std::vector<AuditEvent> events;
  if (audit.delivery == Delivery::pending && audit.twin_deadline > 0 && now >= audit.twin_deadline)
    events.emplace_back(audit_event::Review{});
  if (audit.needs_referee() && (now >= audit.referee_deadline || (audit.server_declined && !referee_is_expected)))
    events.emplace_back(audit_event::RefereeOverdue{});
  return events;
}

bool is_with_referee(const std::vector<LeaseSummary>& leases) {
  return std::ranges::any_of(
      leases, [](const LeaseSummary& lease) { return lease.role == LeaseRole::referee && lease.is_active(); });
}

}  // namespace lullwork
