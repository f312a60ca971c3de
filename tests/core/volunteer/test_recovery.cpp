// A volunteer whose history is damaged, or whose project has fallen silent.
#include "core/base/json.h"
#include "core/volunteer/history.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

class TestRecovery : public QObject {
  Q_OBJECT

 private slots:
  void a_damaged_history_is_reported_and_kept_aside_data() {
    QTest::addColumn<bool>("projects_survive");
    QTest::newRow("its last page") << true;
    QTest::newRow("its header") << false;
  }
  void a_damaged_history_is_reported_and_kept_aside() {
    QFETCH(const bool, projects_survive);
    TestProject project(1);
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const Home home(project.volunteer().home);
    const std::string identity = home.existing_identity().public_key();
    std::string damaged = read_file(home.history_file());
    damaged.replace(projects_survive ? damaged.size() - 4096 : 0, 4096, 4096, 'x');
    write_file(home.history_file(), damaged);

    const VolunteerView view = Volunteer(project.volunteer()).view();
    QCOMPARE(view.identity, identity);
    QCOMPARE(view.projects.size(), projects_survive ? 1U : 0U);
    QCOMPARE(view.history_problem.ends_with("Join your projects again."), !projects_survive);
    const auto kept = std::ranges::find_if(std::filesystem::directory_iterator(home.folder()), [](const Path& file) {
      return file.filename().string().starts_with("history-damaged-") && file.extension() == ".sqlite";
    });
    QVERIFY(kept != std::filesystem::directory_iterator() && read_file(*kept) == damaged);
    VERIFY_CONTAINS(view.history_problem, kept->path().string());
    QVERIFY(Volunteer(project.volunteer()).view().history_problem.empty());
  }

  void a_project_that_stays_silent_goes_dormant_and_wakes_when_it_answers() {
    TestProject project(100'000);
    project.serve();
    {
      Volunteer volunteer(project.volunteer());
      volunteer.join(project.invite());
      QTRY_VERIFY_WITH_TIMEOUT(project.status().round > 0, 60'000);
    }
    project.stop_serving();
    const Home home(project.volunteer().home);
    const Path record = home.folder() / "projects" / (project.invite().project_key + ".json");
    Json known = Json::parse(read_file(record));
    known["silent_seconds"] = 86'399;
    write_file(record, known.dump());
    {
      const Volunteer volunteer(project.volunteer());
      QTRY_VERIFY_WITH_TIMEOUT(volunteer.view().sentence.find("is dormant") != std::string::npos, 60'000);
    }
    QCOMPARE(Json::parse(read_file(record)).at("silent_seconds"), 86'400);
    project.serve();
    const int64_t round = project.status().round;
    const Volunteer volunteer(project.volunteer());
    QTRY_VERIFY_WITH_TIMEOUT(project.status().round > round + 1, 60'000);
    QCOMPARE(Json::parse(read_file(record)).at("silent_seconds"), 0);
  }
};

QTEST_GUILESS_MAIN(TestRecovery)
#include "test_recovery.moc"
