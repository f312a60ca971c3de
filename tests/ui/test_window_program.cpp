// Tests the real lullwork-desktop under a window manager: closing, a second launch, quitting and translations.
#include <QTcpServer>

#include "core/base/process/this_process.h"
#include "core/volunteer/home.h"
#include "tests/support/programs.h"
#include "tests/ui/driver.h"
#include "ui/translations.h"

using namespace lullwork;

namespace {

Running launch(const Path& home, Words more) {
  more.insert(more.end(), {"--home", home.string(), "--device", "cpu", "--threads", "1", "--always"});
  return {sibling_program("lullwork-desktop"), more};
}

// Returns the id of the app's visible window, or an empty string if it has none.
std::string window_of(Running& app) {
  const Words search = {"search", "--all",     "--onlyvisible", "--pid", std::to_string(app.process().processId()),
                        "--name", "^Lullwork$"};
  return QString::fromStdString(Running("xdotool", search).finish().out).section('\n', 0, 0).toStdString();
}

void press_in(Running& app, const std::string& keys) {
  wait_until([&] { return !window_of(app).empty(); }, "a window");
  QCOMPARE(Running("xdotool", {"windowactivate", "--sync", window_of(app), "key", keys}).finish().status, 0);
}

}  // namespace

class TestWindowProgram : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void closing_keeps_donating_a_second_launch_brings_it_back_and_quit_stops() {
    TestProject project(100'000);
    project.serve();
    const Home home(project.scratch() / "Zoë 测试 @ x");
    Running app = launch(home.folder(), {"--start", project.invite().link()});
    wait_until([&] { return project.status().accepted > 0; }, "a unit");
    const std::string main_window = window_of(app);

    press_in(app, "alt+F4");
    wait_until([&] { return !window_of(app).empty() && window_of(app) != main_window; },
               "the word that it keeps running");
    press_in(app, "Return");
    wait_until([&] { return window_of(app).empty(); }, "no window");
    const int64_t before = project.status().accepted;
    wait_until([&] { return project.status().accepted > before + 2; }, "units without a window");

    QTcpServer invited;
    QVERIFY(invited.listen(QHostAddress::LocalHost));
    const std::string link = formatted("https://127.0.0.1:{}/#key={}", invited.serverPort(), std::string(64, 'a'));
    QCOMPARE(launch(home.folder() / ".", {link}).finish().status, 0);
    wait_until([&] { return !window_of(app).empty() && invited.hasPendingConnections(); },
               "the window and its preview");
    QCOMPARE(History(home.history_file()).joined_projects().size(), 1);

    // The app explains only the first time that it keeps running.
    press_in(app, "alt+F4");
    wait_until([&] { return window_of(app).empty(); }, "no window");
    QCOMPARE(launch(home.folder(), {"--hidden"}).finish().status, 0);
    QCOMPARE(window_of(app), "");
    QCOMPARE(launch(home.folder(), {}).finish().status, 0);
    press_in(app, "ctrl+q");
    QCOMPARE(app.finish().status, 0);
    const Volunteer next(project.volunteer("Zoë 测试 @ x"));
    QCOMPARE_GT(History(home.history_file()).earned_tokens(), 0);
  }

  void it_starts_hidden_after_a_crash_and_ends_cleanly_when_told() {
    TestProject project(100'000);
    project.serve();
    const Path home = project.scratch() / "home";
    {
      const Running crashing = launch(home, {"--hidden", "--start", project.invite().link()});
      wait_until([&] { return project.status().accepted > 0; }, "a unit");
    }
    const int64_t before = project.status().accepted;
    Running app = launch(home, {"--hidden"});
    wait_until([&] { return project.status().accepted > before + 1; }, "more units");
    QCOMPARE(window_of(app), "");
    app.process().terminate();
    QCOMPARE(app.finish().status, 0);
    QCOMPARE(app.process().exitStatus(), QProcess::NormalExit);
  }

  void a_rehearsals_window_ends_with_its_input_and_shares_no_home() {
    const ScratchFolder home;
    Running first = launch(home.path(), {"--start", "--in-rehearsal"});
    wait_until([&] { return std::filesystem::exists(Home(home.path()).settings_file()); }, "the first to start");
    Running second = launch(home.path(), {"--in-rehearsal"});
    wait_until([&] { return second.process().bytesAvailable() > 0 || !window_of(second).empty(); },
               "the second to complain");
    second.process().closeWriteChannel();
    const Finished refused = second.finish();
    QCOMPARE(refused.status, 1);
    VERIFY_CONTAINS(refused.err, home.path().string());
    first.process().closeWriteChannel();
    QCOMPARE(first.finish().status, 0);
  }

  void wrong_usage_is_named() {
    const Finished wrong = Running(sibling_program("lullwork-desktop"), {"--device", "gpu"}).finish();
    QCOMPARE(wrong.status, 2);
    VERIFY_CONTAINS(wrong.err, "--device takes auto, cpu, cuda:N or vulkan:N.");
  }

  // This test comes last, because the translation stays installed.
  void the_windows_words_and_the_cores_can_be_translated() {
    const ScratchFolder folder;
    const Path catalogue = folder.path() / "lullwork_eo.ts";
    QCOMPARE(Running(LUPDATE, {"-I", ".", "ui", "core", "-ts", catalogue.string()}).finish().status, 0);
    QString all = QString::fromStdString(read_file(catalogue));
    all.replace(QRegularExpression("<source>([^<]*)</source>((?:\\s*<comment>[^<]*</comment>)?\\s*)<translation[^>]*>"),
                "<source>\\1</source>\\2<translation>¡\\1");
    write_file(catalogue, all.toStdString());
    QCOMPARE(Running(LRELEASE, {catalogue.string()}).finish().status, 0);
    install_translations(QLocale(QLocale::Esperanto), QString::fromStdString(folder.path().string()));

    FakePc pc(1);
    Driver user({.home = folder.path() / "home", .edges = pc.edges()});
    user.wait_for_text("headline", "¡Ready for a project");
    user.wait_for_text("sentence", "¡");
    for (const char* const name : {"nav_projects", "nav_statistics", "nav_history", "nav_host", "nav_settings",
                                   "section_work", "section_limits"})
      user.click(name);
    for (const QPushButton* const button : user.window().findChildren<QPushButton*>())
      QVERIFY2((button->text() + button->accessibleName()).startsWith("¡"), qPrintable(button->objectName()));
  }
};

WINDOW_TEST_MAIN(TestWindowProgram)
#include "test_window_program.moc"
