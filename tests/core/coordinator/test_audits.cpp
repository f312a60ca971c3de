// Screening, trials, audits, standing and rollback, on a real ledger and a real trainer, one step at a time.
#include "core/base/random.h"
#include "tests/core/coordinator/court.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

// Such high learning rates on so few rows amplify rounding errors, as the long units of a large model may.
Overrides sensitive_units() {
  return {{"volunteers", "1"},
          {"recipe.steps", "30"},
          {"recipe.rows_per_step", "2"},
          {"recipe.muon_rate", "0.5"},
          {"recipe.adam_rate", "0.05"}};
}

// A delta at this cosine from `delta` and of its size. Different seeds turn it in unrelated directions.
Fingerprint turned(TensorSet delta, double cosine, uint64_t seed) {
  Random random(seed);
  for (auto& [name, tensor] : delta) {
    for (float& value : tensor.values)
      value = static_cast<float>((cosine * value) + (std::sqrt(1 - (cosine * cosine)) * (random.uniform() - 0.5)));
  }
  const std::string coded = encode_delta(delta);
  return fingerprint_of(CodedDelta(coded), 1);
}

}  // namespace

class TestAudits : public QObject {
  Q_OBJECT

 private slots:
  void init() { keys_made = 0; }

  void a_newcomers_unit_is_issued_twice_alike_and_folded_once() {
    Court court(1, {{"volunteers", "1"}});
    const Members pair(2);
    const Unit first = court.must_lease(pair[0]);
    const Unit twin = court.must_lease(pair[1]);
    QVERIFY(first.job == twin.job && first.round == twin.round && first.tokens == twin.tokens && first.id != twin.id);
    QCOMPARE(court.deliver(pair[0], first).credit, "pending");
    QVERIFY(!court.coordinator->next_job());
    court.deliver(pair[1], twin);
    court.run_jobs();
    QCOMPARE(court.last_fold.deltas.size(), 1);
    QVERIFY(!court.status().finished());
    QCOMPARE(court.person(pair[0]).pending_tokens, first.tokens);
    court.run_replays();
    QVERIFY(court.status().finished());
    QCOMPARE(court.status().tokens, TestProject::round_tokens);
    QCOMPARE(court.status().credited_tokens, 2 * TestProject::round_tokens);
    QCOMPARE(court.count_in_log("doubted"), 0);
  }

  void a_twin_is_of_like_speed_and_takes_over_a_lost_task() {
    Court court(1, {{"volunteers", "1"}});
    const Members pair(2);
    const Unit first = court.must_lease(pair[0]);
    QVERIFY(!court.lease({.speed = 20}));
    const Unit twin = court.must_lease(pair[1]);
    court.coordinator->release({pair[0].id(), {"cpu"}}, 0);
    court.deliver(pair[1], twin);
    court.run_jobs();
    QCOMPARE(court.status().tokens, first.tokens);
  }

  void a_twin_that_never_returns_holds_the_round_up_only_briefly() {
    Court court(2, {{"volunteers", "1"}});
    const Members pair(2);
    const Unit first = court.must_lease(pair[0]);
    court.must_lease(pair[1]);
    court.deliver(pair[0], first);
    court.coordinator->tick(court.now = 25);
    court.run_jobs();
    QCOMPARE(court.status().round, 1);
  }

  void honest_newcomers_become_trusted_and_then_are_audited_now_and_then() {
    Court court(30);
    const Members crowd(4);
    court.play(crowd, 1);
    QCOMPARE(court.status().credited_tokens, 0);
    court.play(crowd, 6);
    for (const Member& member : crowd) QCOMPARE(court.person(member).standing, "trusted");
    const ProjectStatus before = court.status();
    const int64_t passed = court.count_in_log("passed");
    court.coordinator = std::make_unique<Coordinator>(court.setup);
    court.now = 0;
    court.play(crowd);
    const int64_t units = court.status().accepted - before.accepted;
    const int64_t audited = court.count_in_log("passed") - passed;
    QVERIFY2(20 * audited >= units && 5 * audited <= units, formatted("{} of {}", audited, units).c_str());
    QCOMPARE(court.status().tokens, 30 * TestProject::round_tokens);
    for (const Member& member : crowd) QCOMPARE(court.person(member).pending_tokens, 0);
  }

  void a_cheat_is_quarantined_with_a_reason_and_keeps_nothing_data() {
    QTest::addColumn<int>("cheat");
    for (int cheat = 1; cheat <= static_cast<int>(Cheat::half_steps); ++cheat) QTest::addRow("%d", cheat) << cheat;
  }

  void a_cheat_is_quarantined_with_a_reason_and_keeps_nothing() {
    QFETCH(const int, cheat);
    Court court(5);
    Members crowd(3);
    court.play(crowd, 1);
    // Two, who agree with each other.
    crowd.insert(crowd.begin(), {{static_cast<Cheat>(cheat)}, {static_cast<Cheat>(cheat)}});
    court.play(crowd);
    for (const Member& member : crowd) {
      const Person person = court.person(member);
      QVERIFY2((person.standing == "quarantined") == (member.cheat != Cheat::none), court.log_of(member).c_str());
      QCOMPARE(person.earned_tokens == 0, member.cheat != Cheat::none);
    }
    const Verdicts verdicts = court.coordinator->verdicts(crowd[0].id(), 0);
    VERIFY_CONTAINS(verdicts.reason, "faulty card");
    QCOMPARE(verdicts.units.at(0).credit, "void");
  }

  void the_limits_on_direction_widen_with_the_honest_spread() {
    using enum Comparison::Finding;
    const TrainJob job{.rate_scales = std::vector<double>(10, 1)};
    TensorSet truth = zeros({{"weights", {256, 256}}});
    Random random(0);
    for (float& value : truth.at("weights").values) value = static_cast<float>(random.uniform() - 0.5);
    const auto finding = [&](double claimed, std::optional<double> second) {
      Replays replays{turned(truth, 1, 1)};
      if (second) replays.second = turned(truth, *second, 2);
      const std::optional<Comparison> ruling = judge(job, turned(truth, claimed, 3), replays);
      return ruling ? std::optional(ruling->finding) : std::nullopt;
    };
    // No spread could change these two.
    QVERIFY(finding(0.999, {}) == same && finding(-0.5, {}) == different);
    QVERIFY(!finding(0.8, {}) && !finding(0.1, {}));
    QVERIFY(finding(0.8, 0.999) == different);
    QVERIFY(finding(0.8, 0.8) == same);
    QVERIFY(finding(0.64, 0.8) == unclear);
    QVERIFY(finding(0.4, 0.8) == different);
    // However wide the spread, a result that is hardly like the replays does not pass.
    QVERIFY(finding(0.3, 0.3) == unclear);
  }

  void an_honest_result_in_bf16_passes_where_fixed_limits_would_convict_it_data() {
    QTest::addColumn<bool>("by_the_server");
    QTest::newRow("the server is the referee") << true;
    QTest::newRow("the owner's PC is the referee") << false;
  }

  void an_honest_result_in_bf16_passes_where_fixed_limits_would_convict_it() {
    QFETCH(const bool, by_the_server);
    Court court(1, sensitive_units());
    const Member honest;
    const Member referee;
    court.server_can_replay = by_the_server;
    if (!by_the_server) court.owner.set_referee(referee.id(), true);
    const Unit unit = court.must_lease(honest);
    const Comparison by_fixed_limits =
        compare(unit.job, court.replayed(bf16_trainer(), unit.job), court.replayed(trainer(), unit.job));
    QVERIFY2(by_fixed_limits.finding == Comparison::Finding::different, by_fixed_limits.detail.c_str());
    court.deliver_output(honest, unit, court.output_on(bf16_trainer(), unit.job));
    court.run_jobs();
    court.run_replays();
    court.play(by_the_server ? Members() : Members{referee});
    VERIFY_CONTAINS(court.log_of(honest), "passed: The referee agrees");
    QCOMPARE(court.person(honest).earned_tokens, unit.tokens);
  }

  void a_cheat_lies_beyond_the_spread_of_a_sensitive_unit_too() {
    for (const Cheat cheat : {Cheat::noise, Cheat::flipped}) {
      Court court(1, sensitive_units());
      const Member member{cheat};
      court.pass({member});
      QVERIFY2(court.person(member).standing == "quarantined", court.log_of(member).c_str());
    }
  }

  void without_a_second_replay_twins_that_point_another_way_neither_fail_nor_earn() {
    Court court(1, sensitive_units());
    court.server_has_bf16 = false;
    const Members league(2);
    const std::vector<Unit> units = {court.must_lease(league[0]), court.must_lease(league[1])};
    TrainJob reshuffled = std::get<TrainJob>(units[0].job);
    ++reshuffled.seed;
    for (const size_t i : {0, 1}) court.deliver_output(league[i], units[i], court.output_of(reshuffled));
    court.run_replays();
    court.play(court.trusted(1));
    for (const Member& member : league) {
      VERIFY_CONTAINS(court.log_of(member), "doubted: It points another way than the referee's result");
      VERIFY_CONTAINS(court.log_of(member), "unproven");
      QCOMPARE(court.person(member).standing, "probation");
      QCOMPARE(court.person(member).earned_tokens, 0);
    }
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
    Court court(3, {{"recipe.min_rows", "2"}});
    court.stop_chance_audits();
    Members crowd = court.trusted(6);
    court.play(crowd, 1);
    const int64_t earned = court.person(crowd[0]).earned_tokens;
    crowd[0].cheat = static_cast<Cheat>(cheat);
    court.play(crowd);
    VERIFY_CONTAINS(court.log_of(crowd[0]), doubt.toStdString());
    QCOMPARE(court.count_in_log("quarantined"), 1);
    QVERIFY(earned > 0 && court.person(crowd[0]).earned_tokens == earned);
    QCOMPARE(court.status().tokens, 3 * TestProject::round_tokens);
  }

  void an_update_that_does_harm_is_not_published() {
    Court court(4, {{"recipe.outer_momentum", "0"}});
    court.stop_chance_audits();
    Members crowd = court.trusted(2);
    court.play(crowd, 2);
    // Alone in its round and within all bounds.
    crowd[0].cheat = Cheat::flipped;
    court.coordinator->tick(court.now += 30);
    court.pass({crowd[0]});
    QCOMPARE(court.status().round, 2);
    VERIFY_CONTAINS(court.log_of(crowd[0]), "raises the held-out loss");
    QCOMPARE(court.ask(crowd[0]).refusal, "quarantined");
    court.play(crowd);
    const std::vector<LossPoint> curve = court.status().curve;
    QVERIFY(std::ranges::is_sorted(curve, std::greater(), &LossPoint::loss));
  }

  void colluders_cannot_convict_an_honest_volunteer() {
    Court court(4);
    Members crowd = court.trusted(4);
    for (Member& member : crowd) member.cheat = Cheat::too_large;
    crowd.emplace_back();
    // Such a majority ruins the model, and the project then pauses until its owner resumes it.
    for (int turn = 0; turn < 200 && !court.status().finished(); ++turn) {
      court.pass(crowd);
      if (court.status().diverged) court.owner.resume();
    }
    QVERIFY(court.status().finished());
    VERIFY_CONTAINS(court.log_of(crowd.back()), "passed");
    QCOMPARE_NE(court.person(crowd.back()).standing, "quarantined");
    QCOMPARE_GT(court.person(crowd.back()).earned_tokens, 0);
  }

  void a_slow_referee_begins_with_the_suspects_and_they_wait_for_it() {
    Court court(12);
    const Members crowd = {{}, {}, {}, {}, {Cheat::zeros}, {Cheat::zeros}};
    court.server_keeps_up = false;
    court.play(crowd, 8);
    for (const Member& cheat : std::span(crowd).last(2)) {
      QCOMPARE_LE(std::ssize(court.coordinator->verdicts(cheat.id(), 0).units), 3);
      VERIFY_CONTAINS(court.ask(cheat).reason, "being checked");
    }
    QVERIFY(court.replay_one());
    QCOMPARE_GT(court.count_in_log("quarantined"), 0);
  }

  void the_owner_is_told_why_folded_work_has_not_earned() {
    Court court(4);
    const Members alone(1);
    const auto shown = [&] { return run_lullwork({"status", court.project.folder().path().string()}).out; };
    court.server_keeps_up = false;
    court.play(alone, 1);
    VERIFY_CONTAINS(shown(), "None has earned yet");
    court.server_keeps_up = true;
    court.play(alone);
    VERIFY_CONTAINS(shown(), "1, who earned");
  }

  void an_audit_that_cannot_run_convicts_nobody_and_stalls_nothing() {
    Court court(4);
    court.server_can_replay = false;
    const Members crowd = {{}, {Cheat::zeros}};
    court.play(crowd);
    QCOMPARE(court.count_in_log("quarantined"), 0);
    VERIFY_CONTAINS(court.log_of(crowd[1]), "Name a referee");
    QCOMPARE_GT(court.person(crowd[0]).earned_tokens, 0);
    QCOMPARE(court.person(crowd[0]).pending_tokens + court.person(crowd[1]).pending_tokens, 0);
  }

  void the_owners_pc_settles_what_the_server_cannot_even_rounds_later() {
    Court court(12);
    court.server_can_replay = false;
    const Member referee{.speed = 1000};
    QVERIFY(court.owner.set_referee(referee.id(), true).referee);
    const Members crowd = {{}, {Cheat::half_steps}};
    court.play(crowd, 4);
    QCOMPARE(court.count_in_log("quarantined"), 0);
    // The weights of those rounds are kept for it.
    court.play({crowd[0], referee});
    QCOMPARE(court.person(crowd[1]).standing, "quarantined");
    QCOMPARE(court.person(crowd[1]).earned_tokens, 0);
    QCOMPARE(court.person(crowd[0]).standing, "trusted");
    QCOMPARE_GT(court.person(referee).earned_tokens, 0);
  }

  void newcomers_are_bounded_only_while_trusted_volunteers_are_there() {
    Court court(3);
    court.stop_chance_audits();
    const Members trusted = court.trusted(2);
    court.must_lease(trusted[0]);
    court.must_lease(trusted[1]);
    const Member greedy{.speed = 1e6};
    const Unit bounded = court.must_lease(greedy);
    int64_t held = bounded.tokens;
    for (int more = 0; more < 4; ++more)
      held += court.coordinator->lease({greedy.id(), {std::to_string(more), 1e6}}, 0).answer.unit ? 1000 : 0;
    QCOMPARE_LE(held, TestProject::round_tokens / 3);
    for (const Member& member : trusted) court.coordinator->release({member.id(), {"cpu"}}, 0);
    court.deliver(greedy, bounded);
    court.play({greedy});
  }

  void quarantine_ends_in_probation_and_the_third_is_a_ban() {
    Court court(9, {{"trust.quarantine_hours", "1"}});
    const Member cheat{Cheat::too_large};
    for (int time = 0; time < 3; ++time) {
      court.deliver(cheat, court.must_lease(cheat));
      court.coordinator->tick(court.now);
      court.play({{}}, time + 1);
      court.run_replays();
      QCOMPARE(court.ask(cheat).refusal, time < 2 ? "quarantined" : "banned");
      court.coordinator->tick(court.now += 3601);
    }
    QCOMPARE(court.ask(cheat).refusal, "banned");
    QCOMPARE(court.owner.unban(cheat.id()).standing, "probation");
    QVERIFY(court.lease(cheat));
  }

  void late_work_is_replayed_and_what_cannot_be_is_bounded() {
    Court court(12);
    const Members crowd = court.trusted(2);
    const auto hoard = [&](const Member& who) {
      const Unit unit = court.must_lease(who);
      court.coordinator->release({who.id(), {"cpu"}}, court.now);
      return unit;
    };
    court.play({crowd[0]}, 1);
    const Unit honest = hoard(crowd[0]);
    const std::vector<Unit> hoarded = {hoard(crowd[1]), hoard(crowd[1])};
    const int64_t before = court.person(crowd[0]).earned_tokens;
    QVERIFY(court.deliver(crowd[0], honest).late);
    court.play({crowd[0]}, 2);
    QCOMPARE_GE(court.person(crowd[0]).earned_tokens, before + honest.tokens + TestProject::round_tokens);
    court.play({crowd[0]}, 5);
    Member cheat = crowd[1];
    cheat.cheat = Cheat::zeros;
    for (const Unit& unit : hoarded) court.deliver(cheat, unit);
    court.play({crowd[0]});
    QCOMPARE(court.person(cheat).earned_tokens, 0);
  }

  void one_job_earns_twice_only_now_and_then() {
    Court court(2, {{"volunteers", "1"}});
    const Member who = court.trusted(1).front();
    std::vector<Unit> hoarded;
    for (int time = 0; time < 5; ++time) {
      hoarded.push_back(court.must_lease(who));
      court.coordinator->release({who.id(), {"cpu"}}, court.now);
    }
    QVERIFY(hoarded.front().job == hoarded.back().job);
    for (const Unit& unit : hoarded) court.deliver(who, unit);
    court.run_replays();
    const std::vector<UnitVerdict> verdicts = court.coordinator->verdicts(who.id(), 0).units;
    QCOMPARE(std::ranges::count(verdicts, "void", &UnitVerdict::credit), 3);
    VERIFY_CONTAINS(verdicts.back().reason, "the same work");
  }

  void a_rollback_restores_the_optimiser_voids_leases_and_keeps_credit() {
    Court court(8, {{"volunteers", "1"}});
    const Members alone = court.trusted(1);
    court.play(alone, 5);
    const std::string after_five = court.project.folder().latest_weights();
    court.play(alone, 7);
    const Unit open = court.must_lease(alone[0]);
    const int64_t credited = court.status().credited_tokens;
    QCOMPARE(court.owner.controls().kept_rounds, (std::vector<int64_t>{0, 4, 6}));
    VERIFY_FAILS(court.owner.roll_back(5), "can go back to: 0, 4, 6");

    QCOMPARE(court.owner.roll_back(4).round, 4);
    QVERIFY(!court.coordinator->renew({alone[0].id(), {open.id, 1}}, court.now));
    QCOMPARE_GT(open_manifest(court.coordinator->manifest(), court.name).epoch, open.epoch);
    QCOMPARE(court.status().tokens, 4 * TestProject::round_tokens);
    QCOMPARE_GE(court.status().credited_tokens, credited);
    // With any other momentum or residual, the same round would end in other weights.
    court.play(alone, 5);
    QCOMPARE(court.project.folder().latest_weights(), after_five);
    court.play(alone);
    QCOMPARE(court.count_in_log("doubted"), 0);
    QCOMPARE(court.status().curve.size(), 9);
    QCOMPARE(court.project.folder().kept_round(2).round, 2);
    QCOMPARE(court.owner.roll_back(0).state, "stopped");
  }

  void a_fold_that_a_rollback_overtakes_leaves_no_file_behind() {
    Court court(4, {{"volunteers", "1"}});
    const Members alone = court.trusted(1);
    court.stop_chance_audits();
    court.play(alone, 2);
    court.deliver(alone[0], court.must_lease(alone[0]));
    const QueuedJob fold = court.coordinator->next_job().value_or(QueuedJob());
    const OwnerJobDone done = court.run(fold.work);
    QVERIFY(done.blobs.contains("weights") && done.blobs.contains("update"));

    court.coordinator->obey(order::RollBack{1}, court.now);
    court.coordinator->finish_job(fold.id, done, court.now);
    court.play(alone, 2);
    for (const auto& [part, hash] : done.blobs) QVERIFY2(!court.setup.blobs.has(hash), part.c_str());
  }
};

QTEST_GUILESS_MAIN(TestAudits)
#include "test_audits.moc"
