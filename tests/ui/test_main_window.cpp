// Drives the real window against a real server and a real trainer.
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QTableView>
#include <fstream>

#include "tests/support/checks.h"
#include "tests/support/test_project.h"
#include "ui/loss_plot.h"
#include "ui/main_window.h"

using namespace lullwork;

namespace {

constexpr int patience_ms = 60'000;

struct Screen {
  explicit Screen(const TestProject& project)
      : model({.home = project.scratch() / "home", .threads = 1}, "cpu"), window(model, "") {
    window.show();
  }

  template <class Widget>
  Widget& find(const char* name) const {
    return *window.findChild<Widget*>(name);
  }
  QString text(const char* name) const { return find<QLabel>(name).text(); }
  QPushButton& start() const { return find<QPushButton>("start"); }
  void join(const std::string& link) const {
    find<QLineEdit>("link").clear();
    QTest::keyClicks(&find<QLineEdit>("link"), QString::fromStdString(link));
    QTest::mouseClick(&find<QPushButton>("join"), Qt::LeftButton);
  }
  int units(const char* outcome) const {
    const QAbstractItemModel& table = *find<QTableView>("history").model();
    int count = 0;
    for (int row = 0; row < table.rowCount(); ++row)
      count += table.index(row, HistoryModel::outcome).data() == outcome ? 1 : 0;
    return count;
  }

  VolunteerModel model;
  MainWindow window;
};

// Volunteers' trainers among this process's children. The server's does not run in the background.
int volunteer_trainers() {
  int count = 0;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string id;
    std::string name;
    std::string state;
    qint64 parent = 0;
    std::ifstream(process.path() / "stat") >> id >> name >> state >> parent;
    std::string command;
    if (parent == QCoreApplication::applicationPid()) std::getline(std::ifstream(process.path() / "cmdline"), command);
    count += command.find("--background") == std::string::npos ? 0 : 1;
  }
  return count;
}

}  // namespace

class TestMainWindow : public QObject {
  Q_OBJECT

 private slots:
  void join_train_pause_and_resume() {
    TestProject project(100'000, {{"name", "<b>Poems</b>"}});
    project.serve();
    {
      const Screen screen(project);
      QVERIFY(!screen.start().isEnabled());
      QTRY_VERIFY_WITH_TIMEOUT(screen.find<QComboBox>("devices").currentText().startsWith("CPU"), patience_ms);
      screen.join("Come and help: " + project.invite().link());
      QTRY_COMPARE_WITH_TIMEOUT(screen.text("project_name"), "<b>Poems</b>", patience_ms);
      QCOMPARE(screen.find<QLabel>("project_name").textFormat(), Qt::PlainText);
      QCOMPARE(project.status().bytes_down, 0);

      int most_progress = 0;
      connect(&screen.find<QProgressBar>("unit_progress"), &QProgressBar::valueChanged, this,
              [&](int value) { most_progress = std::max(most_progress, value % 100); });
      QTest::mouseClick(&screen.start(), Qt::LeftButton);
      QCOMPARE(screen.start().text(), "&Pause");
      QTRY_VERIFY_WITH_TIMEOUT(screen.units("accepted") >= 3 && screen.find<LossPlot>("loss_plot").point_count() >= 3,
                               patience_ms);
      QCOMPARE_GT(most_progress, 0);
      QCOMPARE(volunteer_trainers(), 1);

      QTest::mouseClick(&screen.start(), Qt::LeftButton);
      QTRY_VERIFY_WITH_TIMEOUT(screen.text("activity").startsWith("Paused"), patience_ms);
      QCOMPARE(volunteer_trainers(), 0);
      QTRY_COMPARE(screen.units("training"), 0);
    }

    const int64_t before = project.status().accepted;
    const Screen reopened(project);
    QCOMPARE_GE(reopened.units("accepted"), 3);
    QTRY_VERIFY_WITH_TIMEOUT(reopened.start().isEnabled(), patience_ms);
    QTest::mouseClick(&reopened.start(), Qt::LeftButton);
    QTRY_VERIFY_WITH_TIMEOUT(project.status().accepted > before + 1, patience_ms);
  }

  void it_says_when_the_project_ends() {
    TestProject project(2);
    project.serve();
    Screen screen(project);
    screen.join(project.invite().link());
    screen.model.start();
    QTRY_VERIFY_WITH_TIMEOUT(screen.text("activity").contains("finished"), patience_ms);
    QTRY_VERIFY_WITH_TIMEOUT(screen.text("project_facts").contains("round 2 of 2"), patience_ms);
    QVERIFY(!screen.start().isEnabled());
  }

  void a_bad_link_or_an_absent_server_is_explained() {
    TestProject project(1);
    project.serve();
    project.stop_serving();
    const Screen screen(project);
    screen.join("hello");
    QVERIFY(screen.find<QLabel>("problem").isVisible());
    QVERIFY(screen.text("problem").contains("not an invite link"));
    screen.join(project.invite().link());
    QTRY_VERIFY_WITH_TIMEOUT(screen.text("problem").contains("Cannot reach"), patience_ms);
    QVERIFY(!screen.start().isEnabled());
  }
};

QTEST_MAIN(TestMainWindow)
#include "test_main_window.moc"
