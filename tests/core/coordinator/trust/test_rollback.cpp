// Tests what a rollback does to the optimiser, the leases, the credit and a job that is running.
#include "tests/core/coordinator/harness.h"

using namespace lullwork;

class TestRollback : public QObject {
  Q_OBJECT

 private slots:
  void init() { keys_made = 0; }

  void a_rollback_restores_the_optimiser_voids_leases_and_keeps_credit() {
    Harness harness(8, {{"volunteers", "1"}});
    const FakeVolunteers alone = harness.trusted(1);
    harness.play(alone, 5);
    const auto after_five = harness.project.folder().latest_weights();
    harness.play(alone, 7);
    const Unit open = harness.must_lease(alone[0]);
    const int64_t credited = harness.status().credited_tokens;
    QCOMPARE(harness.owner.controls().kept_rounds, (std::vector<int64_t>{0, 4, 6}));
    VERIFY_FAILS(harness.owner.roll_back(5), "can go back to: 0, 4, 6");

    QCOMPARE(harness.owner.roll_back(4).round, 4);
    QVERIFY(!harness.coordinator->leases().renew({alone[0].id(), {open.id, 1}}, harness.now));
    QCOMPARE_GT(open_manifest(harness.coordinator->manifest(), harness.name).epoch, open.epoch);
    QCOMPARE(harness.status().tokens, 4 * TestProject::round_tokens);
    QCOMPARE_GE(harness.status().credited_tokens, credited);
    // With any other momentum or residual, the same round would end in other weights.
    harness.play(alone, 5);
    QCOMPARE(harness.project.folder().latest_weights(), after_five);
    harness.play(alone);
    QCOMPARE(harness.count_in_log("doubted"), 0);
    QCOMPARE(harness.status().curve.size(), 9);
    QCOMPARE(harness.project.folder().kept_round(2).round, 2);
    QCOMPARE(harness.owner.roll_back(0).state, ProjectState::stopped);
  }

  void an_aggregation_that_a_rollback_overtakes_leaves_no_file_behind() {
    Harness harness(4, {{"volunteers", "1"}});
    const FakeVolunteers alone = harness.trusted(1);
    harness.stop_sampled_audits();
    harness.play(alone, 2);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    const QueuedJob aggregation = harness.coordinator->next_job().value_or(QueuedJob());
    const OwnerJobDone done = harness.run(aggregation.work);
    QVERIFY(done.blobs.contains("weights") && done.blobs.contains("update"));

    harness.coordinator->execute(admin::RollBack{1}, harness.now);
    harness.coordinator->finish_job(aggregation.id, done, harness.now);
    harness.play(alone, 2);
    for (const auto& [part, hash] : done.blobs) QVERIFY2(!harness.setup.blobs.has(hash), part.c_str());
  }
};

QTEST_GUILESS_MAIN(TestRollback)
#include "test_rollback.moc"
