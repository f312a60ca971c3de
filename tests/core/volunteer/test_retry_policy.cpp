// These tests check how a session sorts its failures, how long it waits, and when it gives up.
#include "core/net/retry.h"
#include "core/protocol/refusal.h"
#include "core/runner/trainer.h"
#include "core/tensors/not_finite.h"
#include "core/volunteer/policy/retry_policy.h"
#include "core/volunteer/projects/project_errors.h"
#include "core/volunteer/work/session/failure_kind.h"
#include "core/volunteer/work/session/speed_estimate.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestRetryPolicy : public QObject {
  Q_OBJECT

 private slots:
  void waits_double_up_to_a_minute() {
    QCOMPARE(backoff_seconds(1, 0), 0.25);
    QCOMPARE(backoff_seconds(4, 0.5), 3.0);
    QCOMPARE(backoff_seconds(1000, 1), 60.0);
  }

  void a_failure_has_the_kind_of_its_most_derived_type() {
    QVERIFY(classify_failure(Stopped()) == FailureKind::stopped);
    QVERIFY(classify_failure(DamagedDownload("")) == FailureKind::interrupted);
    QVERIFY(classify_failure(DamagedInput("")) == FailureKind::interrupted);
    QVERIFY(classify_failure(TrainerKilled("")) == FailureKind::interrupted);
    QVERIFY(classify_failure(DeviceLost("")) == FailureKind::device_lost);
    QVERIFY(classify_failure(ShortOfMemory("")) == FailureKind::short_of_memory);
    QVERIFY(classify_failure(NotFinite("")) == FailureKind::diverged);
    QVERIFY(classify_failure(ProjectUnreachable("")) == FailureKind::unreachable);
    QVERIFY(classify_failure(NetworkError("")) == FailureKind::network);
    QVERIFY(classify_failure(WrongServer("")) == FailureKind::wrong_server);
    QVERIFY(classify_failure(NotAdmitted("", false)) == FailureKind::not_admitted);
    QVERIFY(classify_failure(Refusal(RefusalCode::not_found, "")) == FailureKind::refused);
    QVERIFY(classify_failure(FatalProjectError("")) == FailureKind::fatal);
    QVERIFY(classify_failure(TrainerCrashed("")) == FailureKind::other);
    QVERIFY(classify_failure(std::bad_alloc()) == FailureKind::other);
  }

  void the_fifth_error_since_finished_work_gives_up() {
    RetryPolicy policy;
    policy.record_error();
    policy.record_finished_work();
    for (int errors = 1; errors <= 4; ++errors) QVERIFY(policy.record_error() == Backoff{errors});
    QVERIFY(!policy.record_error());
    policy.forget_errors();
    QVERIFY(policy.record_error() == Backoff{1});
  }

  void waits_after_interruptions_grow_to_an_hour() {
    RetryPolicy policy;
    std::vector<double> longest;
    for (int i = 0; i < 16; ++i) {
      const Backoff backoff = policy.record_interruption();
      longest.push_back(backoff_seconds(backoff.failures, 1) * backoff.multiplier);
    }
    QCOMPARE(longest, (std::vector<double>{0.5, 1, 2, 4, 8, 16, 32, 60, 120, 240, 480, 960, 1920, 3600, 3600, 3600}));
  }

  void every_third_divergence_asks_for_a_self_test() {
    RetryPolicy policy;
    for (int divergences = 1; divergences <= 6; ++divergences)
      QCOMPARE(policy.record_divergence(), divergences % 3 == 0);
  }

  void network_failures_count_until_any_action_succeeds() {
    RetryPolicy policy;
    policy.record_network_failure();
    QCOMPARE(policy.record_network_failure().failures, 2);
    QVERIFY(policy.is_network_failing());
    policy.record_network_success();
    QVERIFY(!policy.is_network_failing());
  }

  void a_sample_never_replaces_a_measurement_that_is_due() {
    SpeedEstimate speed;
    speed.add_sample(500);
    QVERIFY(!speed.is_measured());
    speed.set_measurement(100);
    speed.add_sample(300);
    QCOMPARE(speed.at_pace(0.5), 100.0);
    speed.reset();
    QVERIFY(!speed.is_measured());
  }
};

QTEST_GUILESS_MAIN(TestRetryPolicy)
#include "test_retry_policy.moc"
