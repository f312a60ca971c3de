// These tests check seats on a real server: they survive a restart, and a volunteer without one waits.
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

class TestSeats : public QObject {
  Q_OBJECT

 private slots:
  void a_seat_outlasts_a_restart_of_the_server() {
    TestProject project(2, {{"server.seats", "1"}, {"volunteers", "4"}});
    project.serve();
    const SigningKey first = SigningKey::generate();
    const auto lease = [&](const SigningKey& volunteer) {
      return ProjectClient(project.invite(), curl_transport).lease(volunteer, {"cpu", 1000});
    };
    QVERIFY(lease(first).unit);
    project.stop_serving();
    project.serve();
    QVERIFY(lease(SigningKey::generate()).ask_again_seconds > 0);
    QVERIFY(lease(first).unit);
  }

  void a_queued_volunteer_is_told_so_and_downloads_nothing() {
    TestProject project(2, {{"server.seats", "1"}, {"volunteers", "4"}});
    project.serve();
    ProjectClient holder(project.invite(), curl_transport);
    const SigningKey key = SigningKey::generate();
    QVERIFY(holder.lease(key, {"cpu", 1000}).unit);
    Volunteer waiting(project.volunteer());
    waiting.join(project.invite());
    QTRY_VERIFY_WITH_TIMEOUT(waiting.view().sentence.find("number 1 in line") != std::string::npos, 60'000);
    QCOMPARE(project.status().bytes_down, 0);
    holder.release(key, {"cpu"});
    QTRY_VERIFY_WITH_TIMEOUT(project.status().finished(), 60'000);
  }
};

QTEST_GUILESS_MAIN(TestSeats)
#include "test_seats.moc"
