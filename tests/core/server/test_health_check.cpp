// These tests check what /healthz says, and to whom.
#include "core/server/health_check.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

std::string answer(const HealthCheck& health, bool has_metrics_token, double now = 0) {
  const HttpResponse response = health.response(has_metrics_token, now);
  return formatted("{} {}", response.status, response.body);
}

}  // namespace

class TestHealthCheck : public QObject {
  Q_OBJECT

 private slots:
  void a_server_that_stops_ticking_is_unhealthy() {
    HealthCheck health;
    QCOMPARE(answer(health, false, 30), "200 ok\n");
    VERIFY_CONTAINS(answer(health, false, 31), "503 The server cannot update");
    health.record_tick(31);
    QCOMPARE(answer(health, false, 31), "200 ok\n");
  }

  void a_stranger_to_an_invite_only_project_learns_no_hash() {
    HealthCheck health;
    health.set_condition({.invite_only = true, .damage = "blobs/abc"});
    QCOMPARE(answer(health, false), "503 A file of the project is damaged. Its log says which.\n");
    QCOMPARE(answer(health, true), "503 blobs/abc\n");
    health.set_condition({.invite_only = false, .damage = "blobs/abc"});
    QCOMPARE(answer(health, false), "503 blobs/abc\n");
  }

  void a_lack_of_space_passes_and_a_fatal_error_does_not() {
    HealthCheck health;
    health.set_condition({.lacks_disk_space = true});
    VERIFY_CONTAINS(answer(health, false), "503 The project is paused");
    health.set_condition({});
    QCOMPARE(answer(health, false), "200 ok\n");
    health.require_no_fatal_error();

    health.set_fatal_error("/home/owner/ledger is damaged.");
    health.set_condition({});
    QCOMPARE(answer(health, true), "503 The server cannot go on. Its log says why.\n");
    VERIFY_FAILS(health.require_no_fatal_error(), "/home/owner/ledger is damaged.");
  }
};

QTEST_GUILESS_MAIN(TestHealthCheck)
#include "test_health_check.moc"
