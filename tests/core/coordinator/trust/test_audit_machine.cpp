// Tests each decision of the audit state machine, with no ledger and no trainer.
#include "tests/core/coordinator/trust/audited_task.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace lullwork::audit_effect;

namespace {

// Returns an audited task with two active leases: unit 1, and its twin, unit 2.
AuditedTask with_twin() {
  AuditedTask task;
  task.pick();
  task.lease(LeaseRole::twin);
  return task;
}

AuditedTask with_results(Author first, Author second, double first_cosine = honest_cosine,
                         double second_cosine = honest_cosine) {
  AuditedTask task = with_twin();
  task.accept(1, first, first_cosine);
  task.accept(2, second, second_cosine);
  return task;
}

// Returns a task that was not picked for an audit, with one active lease.
AuditedTask unaudited() {
  AuditedTask task;
  task.lease(LeaseRole::work);
  return task;
}

Doubt too_large() { return {"It is too large.", 0.25, true}; }

}  // namespace

class TestAuditMachine : public QObject {
  Q_OBJECT

 private slots:
  void without_an_audit_results_and_losses_go_straight_to_the_method() {
    AuditedTask answered = unaudited();
    answered.accept(1, Author::trusted);
    QVERIFY(answered.count<Deliver>() == 1 && answered.count<SettleCredit>() == 1);
    AuditedTask lost = unaudited();
    lost.lose(1);
    QCOMPARE(lost.count<ReportLost>(), 1);
    QVERIFY(answered.phase() == AuditPhase::none && lost.phase() == AuditPhase::none);
  }

  void a_newcomers_result_waits_for_its_twins_expected_time_and_ten_seconds() {
    AuditedTask task = with_twin();
    task.accept(1, Author::newcomer);
    task.pass_time(19);
    QCOMPARE(task.count<Deliver>(), 0);
    task.pass_time(1);
    task.pass_time(1);
    QCOMPARE(task.count<Deliver>(), 1);
    QCOMPARE(task.phase(), AuditPhase::awaiting_twin);
  }

  void a_trusted_result_does_not_wait_for_its_twin() {
    AuditedTask task = with_twin();
    task.accept(1, Author::trusted);
    QCOMPARE(task.count<Deliver>(), 1);
  }

  void twins_that_agree_vouch_for_each_other_if_one_is_trusted() {
    const AuditedTask task = with_results(Author::newcomer, Author::trusted);
    QCOMPARE(task.phase(), AuditPhase::none);
    QCOMPARE(task.count<Deliver>(), 1);
    QVERIFY(task.all<Pass>().at(0).witness == volunteer_of(2) && task.all<Pass>().at(1).witness == volunteer_of(1));
    QCOMPARE(task.count<SettleCredit>(), 1);
  }

  void the_seed_sends_a_quarter_of_such_twins_to_the_referee() {
    int checked = 0;
    for (uint64_t seed = 0; seed < 400; ++seed) {
      AuditedTask task = with_twin();
      task.seed = seed;
      task.accept(1, Author::trusted);
      task.accept(2, Author::trusted);
      checked += task.phase() == AuditPhase::awaiting_confirmation ? 1 : 0;
    }
    QVERIFY(checked > 70 && checked < 130);
  }

  void two_newcomers_that_agree_need_confirming_and_pass_if_no_referee_comes() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer);
    task.pass_time(AuditedTask::referee_wait_seconds - 1);
    QVERIFY(task.phase() == AuditPhase::awaiting_confirmation && task.count<Pass>() == 0);
    task.pass_time(1);
    QVERIFY(task.phase() == AuditPhase::none && task.count<Pass>() == 2);
    VERIFY_CONTAINS(task.all<Pass>().at(0).detail, "Unit 2 agrees. No referee came.");
  }

  void twins_that_differ_are_disputed_and_only_the_replay_convicts() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer, wrong_cosine);
    QCOMPARE(task.phase(), AuditPhase::awaiting_referee);
    QVERIFY(task.count<Convict>() == 0 && task.all<Deliver>().back().doubted);
    task.replay();
    QVERIFY(task.count<Convict>() == 1 && task.all<Convict>().at(0).unit == 1);
    QVERIFY(task.all<Pass>().at(0).unit == 2 && task.all<Pass>().at(0).witness.empty());
    QVERIFY(task.all<Deliver>().back().unit == 2 && !task.all<Deliver>().back().doubted);
    QCOMPARE(task.phase(), AuditPhase::none);
  }

  void a_newcomer_cannot_dispute_a_trusted_result() {
    const AuditedTask task = with_results(Author::trusted, Author::newcomer, honest_cosine, wrong_cosine);
    QVERIFY(!task.result(1).disputed && task.result(2).disputed);
    QVERIFY(task.count<Deliver>() == 1 && !task.all<Deliver>().back().doubted);
  }

  void without_a_referee_disputed_results_stay_unproven() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer, wrong_cosine);
    task.send(audit_event::ServerDeclined{"It is too slow."});
    QVERIFY(task.result(1).verdict == AuditVerdict::unproven && task.result(2).verdict == AuditVerdict::unproven);
    VERIFY_CONTAINS(task.all<AuditNote>().back().detail, "Name a referee");
    QCOMPARE(task.phase(), AuditPhase::none);
  }

  void a_declined_replay_waits_only_while_a_referees_pc_is_expected() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer);
    task.send(audit_event::ServerDeclined{"It is too slow.", /*has_referee=*/true});
    task.pass_time(1);
    QVERIFY(task.state.audit.server_declined && task.state.audit.needs_referee());
    task.pass_time(1, /*referee_is_expected=*/false);
    QCOMPARE(task.phase(), AuditPhase::none);
  }

  void a_referees_pc_may_finish_after_the_deadline() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer, wrong_cosine, wrong_cosine);
    const int64_t unit = task.lease(LeaseRole::referee);
    task.pass_time(2 * AuditedTask::referee_wait_seconds);
    task.accept(unit, Author::referee);
    QCOMPARE(task.count<Convict>(), 2);
    QCOMPARE(task.result(unit).verdict, AuditVerdict::passed);
    QCOMPARE(task.all<Deliver>().back().unit, unit);
  }

  void a_doubt_opens_an_audit_and_the_method_learns_of_it_and_of_its_end() {
    AuditedTask task = unaudited();
    task.accept(1, Author::trusted, honest_cosine, too_large());
    QCOMPARE(task.phase(), AuditPhase::awaiting_referee);
    QVERIFY(task.all<Deliver>().back().doubted && task.all<Deliver>().back().scale == 0.25);
    task.replay();
    QVERIFY(!task.all<Deliver>().back().doubted && task.all<Deliver>().back().scale == 1);
  }

  void a_doubt_about_an_earlier_result_can_be_lifted_again() {
    AuditedTask task = unaudited();
    task.accept(1, Author::trusted);
    for (const Doubt& doubt : {too_large(), Doubt{}}) {
      task.send(audit_event::Screened{1, doubt, /*arrived_earlier=*/true});
      task.send(audit_event::Review{});
      QCOMPARE(task.all<Deliver>().back().doubted, doubt.is_raised());
    }
    QCOMPARE(task.count<Deliver>(), 3);
  }

  void a_twin_that_agrees_with_a_doubted_result_shares_the_doubt() {
    AuditedTask task = with_twin();
    task.accept(1, Author::trusted);
    task.accept(2, Author::trusted, honest_cosine, too_large());
    QVERIFY(task.result(1).doubt == too_large());
    QCOMPARE(task.phase(), AuditPhase::awaiting_referee);
  }

  void the_method_is_not_told_of_its_own_suspicion_but_loses_a_convicted_result() {
    AuditedTask task = unaudited();
    task.accept(1, Author::trusted, wrong_cosine);
    task.send(audit_event::Suspected{"It raises the loss."});
    task.send(audit_event::Review{});
    QVERIFY(task.phase() == AuditPhase::awaiting_referee && task.count<Deliver>() == 1);
    task.replay();
    QVERIFY(task.count<Convict>() == 1 && task.count<ReportLost>() == 1);
  }

  void a_skewed_result_is_judged_by_the_spread_of_two_replays() {
    for (const double spread : {honest_cosine, skewed_cosine}) {
      AuditedTask task = with_results(Author::newcomer, Author::newcomer, skewed_cosine, skewed_cosine);
      task.replay();
      QVERIFY(task.phase() == AuditPhase::awaiting_referee && task.all<Deliver>().back().doubted);
      task.replay_twice(spread);
      QCOMPARE(task.result(1).verdict, spread == honest_cosine ? AuditVerdict::failed : AuditVerdict::passed);
    }
  }

  void skewed_twins_do_not_pass_for_want_of_a_second_replay() {
    AuditedTask task = with_results(Author::newcomer, Author::newcomer, skewed_cosine, skewed_cosine);
    task.replay();
    task.send(audit_event::ServerDeclined{"It is too slow."});
    QVERIFY(task.count<Pass>() == 0 && task.count<Convict>() == 0 && task.phase() == AuditPhase::none);
  }

  void a_task_is_lost_only_with_its_last_lease() {
    AuditedTask task = with_twin();
    task.lose(1);
    QCOMPARE(task.count<ReportLost>(), 0);
    task.lose(2);
    QVERIFY(task.count<ReportLost>() == 1 && task.phase() == AuditPhase::none);
  }

  void new_weights_send_a_result_without_a_twin_to_the_referee() {
    AuditedTask task = with_twin();
    task.accept(1, Author::trusted);
    task.send(audit_event::NewWeights{});
    task.lose(2);
    QCOMPARE(task.phase(), AuditPhase::awaiting_twin);
    task.send(audit_event::NewWeights{});
    QCOMPARE(task.phase(), AuditPhase::awaiting_referee);
  }

  void a_withdrawn_task_keeps_its_twin_only_if_there_is_a_result_to_check() {
    AuditedTask unanswered = with_twin();
    unanswered.send(audit_event::Withdrawn{});
    QVERIFY(unanswered.phase() == AuditPhase::none &&
            std::ranges::none_of(unanswered.state.leases, &LeaseSummary::is_active));
    QCOMPARE(unanswered.count<ReportLost>(), 0);
    AuditedTask answered = with_twin();
    answered.accept(1, Author::newcomer);
    answered.send(audit_event::Withdrawn{});
    answered.accept(2, Author::trusted);
    QVERIFY(answered.count<Pass>() == 2 && answered.count<Deliver>() == 0);
  }

  void after_a_rollback_results_are_judged_and_never_delivered() {
    AuditedTask task = with_twin();
    task.accept(1, Author::newcomer);
    task.send(audit_event::RolledBack{});
    task.lose(2);
    task.replay();
    QVERIFY(task.count<Pass>() == 1 && task.count<Deliver>() == 0 && task.count<ReportLost>() == 0);
  }

  void a_late_result_is_replayed_if_its_inputs_are_still_there() {
    AuditedTask task = unaudited();
    task.lose(1);
    AuditedTask too_late = task;
    task.accept(1, Author::trusted);
    QCOMPARE(task.phase(), AuditPhase::awaiting_referee);
    task.replay();
    QVERIFY(task.count<Pass>() == 1 && task.count<Deliver>() == 0);
    too_late.send(audit_event::ResultAccepted{.unit = 1, .late = true, .has_inputs = false});
    QVERIFY(too_late.phase() == AuditPhase::none && too_late.count<SettleCredit>() == 1);
  }

  void twins_that_have_passed_keep_the_audit_open_for_a_third_lease() {
    AuditedTask task = with_twin();
    task.lose(1);
    const int64_t third = task.lease(LeaseRole::twin);
    task.accept(2, Author::newcomer);
    task.accept(1, Author::trusted);
    QCOMPARE(task.phase(), AuditPhase::twins_passed);
    task.accept(third, Author::newcomer);
    QCOMPARE(task.phase(), AuditPhase::awaiting_confirmation);
  }

  void a_lost_input_ends_the_leases_and_convicts_nobody() {
    AuditedTask task = with_twin();
    task.accept(1, Author::newcomer, wrong_cosine);
    task.send(audit_event::InputLost{});
    QVERIFY(task.phase() == AuditPhase::none && task.result(1).verdict == AuditVerdict::unproven);
    QCOMPARE(task.all<EndLease>().at(0).unit, 2);
  }

  void a_disqualified_result_is_taken_back_unless_it_has_passed() {
    for (const bool has_inputs : {true, false}) {
      AuditedTask task = unaudited();
      task.accept(1, Author::trusted);
      task.send(audit_event::Disqualified{1, has_inputs});
      QCOMPARE(task.count<ReportLost>(), has_inputs ? 1 : 0);
    }
    AuditedTask audited = with_results(Author::newcomer, Author::newcomer);
    audited.send(audit_event::Disqualified{1});
    QCOMPARE(audited.all<Deliver>().back().unit, 2);
    AuditedTask passed = with_results(Author::trusted, Author::trusted);
    passed.send(audit_event::Disqualified{1});
    QVERIFY(passed.result(1).verdict == AuditVerdict::passed && passed.count<ReportLost>() == 0);
  }
};

QTEST_GUILESS_MAIN(TestAuditMachine)
#include "test_audit_machine.moc"
