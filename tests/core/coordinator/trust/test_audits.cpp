// Tests screening, trials, audits and standing on a real ledger and a real trainer, one step at a time.
#include "tests/core/coordinator/harness.h"
#include "tests/support/programs.h"

using namespace lullwork;

class TestAudits : public QObject {
  Q_OBJECT

 private slots:
  void init() { keys_made = 0; }

  void a_newcomers_unit_is_issued_twice_alike_and_aggregated_once() {
    Harness harness(1, {{"volunteers", "1"}});
    const FakeVolunteers pair(2);
    const Unit first = harness.must_lease(pair[0]);
    const Unit twin = harness.must_lease(pair[1]);
    QVERIFY(first.job == twin.job && first.round == twin.round && first.tokens == twin.tokens && first.id != twin.id);
    QCOMPARE(harness.deliver(pair[0], first).credit, CreditState::pending);
    QVERIFY(!harness.coordinator->next_job());
    harness.deliver(pair[1], twin);
    harness.run_jobs();
    QCOMPARE(harness.last_aggregate.deltas.size(), 1);
    QVERIFY(!harness.status().finished());
    QCOMPARE(harness.record_of(pair[0]).pending_tokens, first.tokens);
    harness.run_replays();
    QVERIFY(harness.status().finished());
    QCOMPARE(harness.status().tokens, TestProject::round_tokens);
    QCOMPARE(harness.status().credited_tokens, 2 * TestProject::round_tokens);
    QCOMPARE(harness.count_in_log("doubted"), 0);
  }

  void a_twin_is_of_like_speed_and_takes_over_a_lost_task() {
    Harness harness(1, {{"volunteers", "1"}});
    const FakeVolunteers pair(2);
    const Unit first = harness.must_lease(pair[0]);
    QVERIFY(!harness.lease({.speed = 20}));
    const Unit twin = harness.must_lease(pair[1]);
    harness.coordinator->leases().release({pair[0].id(), {"cpu"}}, 0);
    harness.deliver(pair[1], twin);
    harness.run_jobs();
    QCOMPARE(harness.status().tokens, first.tokens);
  }

  void a_twin_that_never_returns_holds_the_round_up_only_briefly() {
    Harness harness(2, {{"volunteers", "1"}});
    const FakeVolunteers pair(2);
    const Unit first = harness.must_lease(pair[0]);
    harness.must_lease(pair[1]);
    harness.deliver(pair[0], first);
    harness.coordinator->tick(harness.now = 25);
    harness.run_jobs();
    QCOMPARE(harness.status().round, 1);
  }

  void honest_newcomers_become_trusted_and_then_are_audited_now_and_then() {
    Harness harness(30);
    const FakeVolunteers crowd(4);
    harness.play(crowd, 1);
    QCOMPARE(harness.status().credited_tokens, 0);
    harness.play(crowd, 6);
    for (const FakeVolunteer& volunteer : crowd) QCOMPARE(harness.record_of(volunteer).standing, Standing::trusted);
    const ProjectStatus before = harness.status();
    const int64_t passed = harness.count_in_log("passed");
    harness.coordinator = std::make_unique<Coordinator>(harness.setup);
    harness.now = 0;
    harness.play(crowd);
    const int64_t units = harness.status().accepted - before.accepted;
    const int64_t audited = harness.count_in_log("passed") - passed;
    QVERIFY2(20 * audited >= units && 5 * audited <= units, formatted("{} of {}", audited, units).c_str());
    QCOMPARE(harness.status().tokens, 30 * TestProject::round_tokens);
    for (const FakeVolunteer& volunteer : crowd) QCOMPARE(harness.record_of(volunteer).pending_tokens, 0);
  }

  void a_cheat_is_quarantined_with_a_reason_and_keeps_nothing_data() {
    QTest::addColumn<int>("cheat");
    for (int cheat = 1; cheat <= static_cast<int>(Cheat::half_steps); ++cheat) QTest::addRow("%d", cheat) << cheat;
  }

  void a_cheat_is_quarantined_with_a_reason_and_keeps_nothing() {
    QFETCH(const int, cheat);
    Harness harness(5);
    FakeVolunteers crowd(3);
    harness.play(crowd, 1);
    // The two cheats agree with each other.
    crowd.insert(crowd.begin(), {{static_cast<Cheat>(cheat)}, {static_cast<Cheat>(cheat)}});
    harness.play(crowd);
    for (const FakeVolunteer& volunteer : crowd) {
      const VolunteerRecord record = harness.record_of(volunteer);
      QVERIFY2((record.standing == Standing::quarantined) == (volunteer.cheat != Cheat::none),
               harness.log_of(volunteer).c_str());
      QCOMPARE(record.earned_tokens == 0, volunteer.cheat != Cheat::none);
    }
    const CreditReport report = harness.coordinator->credit_report(crowd[0].id(), 0);
    VERIFY_CONTAINS(report.reason, "faulty card");
    QCOMPARE(report.units.at(0).credit, CreditState::voided);
  }

  void screening_names_what_is_wrong_with_a_trusted_volunteers_delta_data() {
    QTest::addColumn<int>("cheat");
    QTest::addColumn<QString>("doubt");
    QTest::newRow("zeros") << static_cast<int>(Cheat::zeros) << "0.00 times the usual size";
    QTest::newRow("large") << static_cast<int>(Cheat::too_large) << "norm is";
    QTest::newRow("spike") << static_cast<int>(Cheat::one_huge_weight) << "One tensor";
    QTest::newRow("flipped") << static_cast<int>(Cheat::flipped) << "Its cosine";
    QTest::newRow("copy") << static_cast<int>(Cheat::copy) << "a copy of unit";
    QTest::newRow("update") << static_cast<int>(Cheat::update_sent_back) << "a copy of an earlier update";
  }

  void screening_names_what_is_wrong_with_a_trusted_volunteers_delta() {
    QFETCH(const int, cheat);
    QFETCH(const QString, doubt);
    Harness harness(3, {{"recipe.min_rows", "2"}});
    harness.stop_sampled_audits();
    FakeVolunteers crowd = harness.trusted(6);
    harness.play(crowd, 1);
    const int64_t earned = harness.record_of(crowd[0]).earned_tokens;
    crowd[0].cheat = static_cast<Cheat>(cheat);
    harness.play(crowd);
    VERIFY_CONTAINS(harness.log_of(crowd[0]), doubt.toStdString());
    QCOMPARE(harness.count_in_log("quarantined"), 1);
    QVERIFY(earned > 0 && harness.record_of(crowd[0]).earned_tokens == earned);
    QCOMPARE(harness.status().tokens, 3 * TestProject::round_tokens);
  }

  void an_update_that_does_harm_is_not_published() {
    Harness harness(4, {{"recipe.outer_momentum", "0"}});
    harness.stop_sampled_audits();
    FakeVolunteers crowd = harness.trusted(2);
    harness.play(crowd, 2);
    // The harmful delta is alone in its round, and within all bounds.
    crowd[0].cheat = Cheat::flipped;
    harness.coordinator->tick(harness.now += 30);
    harness.step({crowd[0]});
    QCOMPARE(harness.status().round, 2);
    VERIFY_CONTAINS(harness.log_of(crowd[0]), "raises the held-out loss");
    QCOMPARE(harness.ask(crowd[0]).refusal, RefusalCode::quarantined);
    harness.play(crowd);
    const std::vector<LossPoint> curve = harness.status().curve;
    QVERIFY(std::ranges::is_sorted(curve, std::greater(), &LossPoint::loss));
  }

  void colluders_cannot_convict_an_honest_volunteer() {
    Harness harness(4);
    FakeVolunteers crowd = harness.trusted(4);
    for (FakeVolunteer& volunteer : crowd) volunteer.cheat = Cheat::too_large;
    crowd.emplace_back();
    // Such a majority ruins the model, and the project then pauses until its owner resumes it.
    for (int turn = 0; turn < 200 && !harness.status().finished(); ++turn) {
      harness.step(crowd);
      if (harness.status().diverged) harness.owner.resume();
    }
    QVERIFY(harness.status().finished());
    VERIFY_CONTAINS(harness.log_of(crowd.back()), "passed");
    QCOMPARE_NE(harness.record_of(crowd.back()).standing, Standing::quarantined);
    QCOMPARE_GT(harness.record_of(crowd.back()).earned_tokens, 0);
  }

  void a_slow_referee_begins_with_the_suspects_and_they_wait_for_it() {
    Harness harness(12);
    const FakeVolunteers crowd = {{}, {}, {}, {}, {Cheat::zeros}, {Cheat::zeros}};
    harness.server_keeps_up = false;
    harness.play(crowd, 8);
    for (const FakeVolunteer& cheat : std::span(crowd).last(2)) {
      QCOMPARE_LE(std::ssize(harness.coordinator->credit_report(cheat.id(), 0).units), 3);
      VERIFY_CONTAINS(harness.ask(cheat).reason, "being checked");
    }
    QVERIFY(harness.replay_one());
    QCOMPARE_GT(harness.count_in_log("quarantined"), 0);
  }

  void the_owner_is_told_why_aggregated_work_has_not_earned() {
    Harness harness(4);
    const FakeVolunteers alone(1);
    const auto shown = [&] { return run_lullwork({"status", harness.project.folder().path().string()}).out; };
    harness.server_keeps_up = false;
    harness.play(alone, 1);
    VERIFY_CONTAINS(shown(), "None has earned yet");
    harness.server_keeps_up = true;
    harness.play(alone);
    VERIFY_CONTAINS(shown(), "1, who earned");
  }

  void an_audit_that_cannot_run_convicts_nobody_and_stalls_nothing() {
    Harness harness(4);
    harness.server_can_replay = false;
    const FakeVolunteers crowd = {{}, {Cheat::zeros}};
    harness.play(crowd);
    QCOMPARE(harness.count_in_log("quarantined"), 0);
    VERIFY_CONTAINS(harness.log_of(crowd[1]), "Name a referee");
    QCOMPARE_GT(harness.record_of(crowd[0]).earned_tokens, 0);
    QCOMPARE(harness.record_of(crowd[0]).pending_tokens + harness.record_of(crowd[1]).pending_tokens, 0);
  }

  void the_owners_pc_settles_what_the_server_cannot_even_rounds_later() {
    Harness harness(12);
    harness.server_can_replay = false;
    const FakeVolunteer referee{.speed = 1000};
    QVERIFY(harness.owner.set_referee(referee.id().hex(), true).referee);
    const FakeVolunteers crowd = {{}, {Cheat::half_steps}};
    harness.play(crowd, 4);
    QCOMPARE(harness.count_in_log("quarantined"), 0);
    // The weights of those rounds are kept for the referee.
    harness.play({crowd[0], referee});
    QCOMPARE(harness.record_of(crowd[1]).standing, Standing::quarantined);
    QCOMPARE(harness.record_of(crowd[1]).earned_tokens, 0);
    QCOMPARE(harness.record_of(crowd[0]).standing, Standing::trusted);
    QCOMPARE_GT(harness.record_of(referee).earned_tokens, 0);
  }

  void newcomers_are_bounded_only_while_trusted_volunteers_are_there() {
    Harness harness(3);
    harness.stop_sampled_audits();
    const FakeVolunteers trusted = harness.trusted(2);
    harness.must_lease(trusted[0]);
    harness.must_lease(trusted[1]);
    const FakeVolunteer greedy{.speed = 1e6};
    const Unit bounded = harness.must_lease(greedy);
    int64_t held = bounded.tokens;
    for (int more = 0; more < 4; ++more)
      held += harness.coordinator->lease({greedy.id(), {std::to_string(more), 1e6}}, 0).answer.unit ? 1000 : 0;
    QCOMPARE_LE(held, TestProject::round_tokens / 3);
    for (const FakeVolunteer& volunteer : trusted) harness.coordinator->leases().release({volunteer.id(), {"cpu"}}, 0);
    harness.deliver(greedy, bounded);
    harness.play({greedy});
  }

  void quarantine_ends_in_probation_and_the_third_is_a_ban() {
    Harness harness(9, {{"trust.quarantine_hours", "1"}});
    const FakeVolunteer cheat{Cheat::too_large};
    for (int time = 0; time < 3; ++time) {
      harness.deliver(cheat, harness.must_lease(cheat));
      harness.coordinator->tick(harness.now);
      harness.play({{}}, time + 1);
      harness.run_replays();
      QCOMPARE(harness.ask(cheat).refusal, time < 2 ? RefusalCode::quarantined : RefusalCode::banned);
      harness.coordinator->tick(harness.now += 3601);
    }
    QCOMPARE(harness.ask(cheat).refusal, RefusalCode::banned);
    QCOMPARE(harness.owner.unban(cheat.id().hex()).standing, Standing::probation);
    QVERIFY(harness.lease(cheat));
  }

  void late_work_is_replayed_and_what_cannot_be_is_bounded() {
    Harness harness(12);
    const FakeVolunteers crowd = harness.trusted(2);
    const auto hoard = [&](const FakeVolunteer& who) {
      const Unit unit = harness.must_lease(who);
      harness.coordinator->leases().release({who.id(), {"cpu"}}, harness.now);
      return unit;
    };
    harness.play({crowd[0]}, 1);
    const Unit honest = hoard(crowd[0]);
    const std::vector<Unit> hoarded = {hoard(crowd[1]), hoard(crowd[1])};
    const int64_t before = harness.record_of(crowd[0]).earned_tokens;
    QVERIFY(harness.deliver(crowd[0], honest).late);
    harness.play({crowd[0]}, 2);
    QCOMPARE_GE(harness.record_of(crowd[0]).earned_tokens, before + honest.tokens + TestProject::round_tokens);
    harness.play({crowd[0]}, 5);
    FakeVolunteer cheat = crowd[1];
    cheat.cheat = Cheat::zeros;
    for (const Unit& unit : hoarded) harness.deliver(cheat, unit);
    harness.play({crowd[0]});
    QCOMPARE(harness.record_of(cheat).earned_tokens, 0);
  }

  void one_job_earns_twice_only_now_and_then() {
    Harness harness(2, {{"volunteers", "1"}});
    const FakeVolunteer who = harness.trusted(1).front();
    std::vector<Unit> hoarded;
    for (int time = 0; time < 5; ++time) {
      hoarded.push_back(harness.must_lease(who));
      harness.coordinator->leases().release({who.id(), {"cpu"}}, harness.now);
    }
    QVERIFY(hoarded.front().job == hoarded.back().job);
    for (const Unit& unit : hoarded) harness.deliver(who, unit);
    harness.run_replays();
    const std::vector<UnitCredit> credits = harness.coordinator->credit_report(who.id(), 0).units;
    QCOMPARE(std::ranges::count(credits, CreditState::voided, &UnitCredit::credit), 3);
    VERIFY_CONTAINS(credits.back().reason, "the same work");
  }
};

QTEST_GUILESS_MAIN(TestAudits)
#include "test_audits.moc"
