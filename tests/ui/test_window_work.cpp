// These tests join, train, pause and leave through the real window, with real servers and trainers.
#include <QApplication>
#include <QDBusConnection>
#include <QPlainTextEdit>
#include <QSlider>
#include <QTableView>
#include <QTcpServer>
#include <QTcpSocket>

#include "core/base/error.h"
#include "core/volunteer/history/statistics.h"
#include "core/volunteer/home.h"
#include "tests/support/volunteers/vulkan_cards.h"
#include "tests/ui/driver.h"
#include "ui/model/history_model.h"
#include "ui/pages/overview/loss_plot.h"

using namespace lullwork;

// This class stands in for the desktop's notification service, on the test's own bus.
class Notifications : public QObject {
  Q_OBJECT
  Q_CLASSINFO("D-Bus Interface", "org.freedesktop.Notifications")

 public:
  Notifications() {
    bus_.registerObject("/org/freedesktop/Notifications", this, QDBusConnection::ExportAllSlots);
    bus_.registerService("org.freedesktop.Notifications");
  }
  ~Notifications() override { bus_.unregisterService("org.freedesktop.Notifications"); }

  QString seen;

 public slots:
  // NOLINTNEXTLINE(readability-identifier-naming): the interface names it.
  uint Notify(const QString&, uint, const QString&, const QString& title, const QString& text, const QStringList&,
              const QVariantMap&, int) {
    seen += title + ": " + text + '\n';
    return 1;
  }

 private:
  QDBusConnection bus_ = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "notifications");
};

namespace {

constexpr int64_t endless = 100'000;

VolunteerOptions on(FakePc& pc, const Path& home) {
  return {.home = home, .overrides = {.threads = 1, .pace = 1}, .edges = pc.edges()};
}

}  // namespace

class TestWindowWork : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void a_newcomer_pastes_a_message_looks_joins_trains_and_pauses() {
    TestProject project(endless, {{"name", "Poems"}, {"owner", "The poetry club"}, {"licence", "CC-BY-4.0"}});
    project.serve();
    FakePc pc(1);
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    Driver user(on(pc, project.scratch() / "home"), {});
    user.wait_for_text("devices_found", "Test GPU 0, 8 GB");
    user.paste("welcome_name", "Zoë");
    user.paste("invite", QString::fromStdString("hey @all!\nhelp us: <" + project.invite().link() + ">, thanks"));
    user.wait_for_text("preview_name", "Poems");
    QCOMPARE(user.text("owner"), "The poetry club");
    QCOMPARE(user.text("licence"), "CC-BY-4.0");
    QCOMPARE(user.text("disk_cost"), Wording::size(project.status().costs.disk_bytes));
    QVERIFY(user.text("traffic_cost").endsWith("in all") && user.text("duration").startsWith("about"));
    inspect(user, "welcome-preview");
    QVERIFY(user.view().projects.empty());

    user.click("join");
    user.wait_for_text("headline", "Waiting for idle time");
    QCOMPARE(project.status().accepted, 0);
    user.click("start_now");
    const auto& plot = user.find<LossPlot>("loss_plot");
    wait_until([&] { return plot.point_count() >= 3 && plot.mark_count() >= 2; }, "a curve with own rounds");
    QCOMPARE(user.text("device_GPU-0/temperature"), "50 °C");
    QCOMPARE(user.text("device_GPU-0/power"), "180 W");
    QVERIFY(!user.find<QPlainTextEdit>("sample").toPlainText().isEmpty());

    user.click("pause");
    QCOMPARE(user.find<QPushButton>("pause").text(), "Resume");
    user.wait_for_text("headline", "Paused");
    QVERIFY(user.app().tray().icon().toolTip().contains(display_text(user.view().sentence)));
    user.choose_pause("pause_hour");
    QCOMPARE(user.view().preferences.pause, Pause::timed);
    const int64_t before = project.status().accepted;
    user.app().tray().icon().contextMenu()->findChild<QAction*>("tray_resume")->trigger();
    wait_until([&] { return project.status().accepted > before + 1; }, "more units");
    user.choose_pause("finish_and_stop");
    user.wait_for_text("headline", "Paused");

    user.click("nav_statistics");
    user.wait_for_text("own_rank", "1 of 1");
    user.wait_for_text("place_name", "Zoë");
    wait_until(
        [&] { return user.text("total_tokens") == Wording::number(project.status().credited_tokens) + " tokens"; },
        "the tokens");
  }

  void projects_are_shared_watched_and_left() {
    TestProject first(endless, {{"name", "First"}});
    TestProject second(endless, {{"name", "Second"}});
    first.serve();
    second.serve();
    const Path cache = Home(first.scratch() / "home").cache_of(first.invite().project_key);
    Driver user(first.volunteer());
    user.join(second, "watch");
    user.join(first);
    wait_until([&] { return user.view().projects.at(1).earned_tokens > 0; }, "credit");
    QCOMPARE(user.text(card_of(second) + "/project_state"), "Watching");
    QCOMPARE(second.status().accepted, 0);
    QVERIFY(std::filesystem::exists(cache));

    user.click(card_of(second) + "/donate");
    user.wait_for_text(card_of(first) + "/share_text", "50%");
    QTest::keyClick(&user.find<QSlider>(card_of(second) + "/share"), Qt::Key_End);
    user.wait_for_text(card_of(first) + "/share_text", "33%");

    user.click(card_of(first) + "/details");
    user.click(card_of(first) + "/leave");
    inspect(user, "dialog-leave");
    user.click("question/no");
    QCOMPARE(user.view().projects.size(), 2);
    user.click(card_of(first) + "/leave");
    user.click("question/yes");
    wait_until([&] { return user.visible(card_of(first)) == nullptr && !std::filesystem::exists(cache); },
               "the leaving");
    wait_until([&] { return second.status().accepted > 0; }, "work for the other project");
    user.click("nav_history");
    user.choose("history_project", "First");
    const QAbstractItemModel& rows = *user.find<QTableView>("history_table").model();
    QTRY_COMPARE(rows.index(0, HistoryModel::project).data(), "First");
  }

  void each_device_has_its_own_switch_and_the_cpu_is_offered() {
    const ScratchFolder home;
    FakePc two(2);
    two.change([](PcState& state) { state.gpus["GPU-1"] = {}; });
    {
      Driver user(on(two, home.path()));
      user.click("device_GPU-1/device_switch");
      wait_until([&] { return !user.view().devices.at(1).enabled; }, "the second card to be off");
      QVERIFY(user.find<QCheckBox>("device_GPU-0/device_switch").isChecked());
      QCOMPARE(user.text("device_GPU-1/power"), Wording::absent());
      QVERIFY(user.visible("no_gpu") == nullptr);
    }
    FakePc none;
    Driver user(on(none, home.path()));
    user.wait_for_text("sentence", display_text(user.view().why_no_gpu));
    user.click("no_gpu_action");
    wait_until([&] { return user.find<QCheckBox>("device_cpu/device_switch").isChecked(); }, "the CPU to be on");
    wait_until([&] { return user.visible("no_gpu") == nullptr; }, "the offer to go");
  }

  void an_integrated_gpu_is_folded_until_it_is_switched_on_and_a_missing_temperature_is_told() {
    const ScratchFolder home;
    FakePc pc;
    pc.list_in_vulkan(listed_card(0, "AMD Radeon RX 7800 XT", 'b', "0000:03:00.0"));
    pc.list_in_vulkan(listed_card(1, "Intel UHD Graphics 770", 'c', "0000:00:02.0", CardKind::integrated));
    pc.change([](PcState& state) {
      state.gpus[listed_key('b')] = {.load_percent = 2, .celsius = 44, .power_percent = 9};
      state.gpus[listed_key('c')] = {.load_percent = 5};
    });
    Driver user(on(pc, home.path()));
    const QString radeon = "device_" + QString::fromStdString(listed_key('b'));
    const QString integrated = "device_" + QString::fromStdString(listed_key('c'));
    user.wait_for_text(radeon + "/power", "9%");
    QVERIFY(user.visible(radeon + "/device_notes") == nullptr && user.visible(integrated + "/load") == nullptr);
    user.click(integrated + "/device_switch");
    user.wait_for_text(integrated + "/device_notes", "no temperature reading");
  }

  void the_practice_project_trains_after_one_click_and_has_the_cpu_to_itself() {
    TestProject other(endless);
    other.serve();
    const Home home(other.scratch() / "home");
    FakePc pc;
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    const auto earned = [](Driver& user) {
      return user.view().projects.empty() ? 0 : user.view().projects[0].earned_tokens;
    };
    {
      Driver user(on(pc, home.folder()), {});
      user.wait_for_text("practice_text", "uses the CPU");
      user.click("practice");
      wait_until([&] { return earned(user) > 0; }, "credit in the practice project");
      user.join(other);
      user.wait_for_text(card_of(other) + "/project_state", "No device available");
      user.wait_for_text(card_of(other) + "/project_held", "the CPU is switched off");
      inspect(user, "projects-no-device");
    }
    Driver user(on(pc, home.folder()));
    const int64_t before = earned(user);
    user.click("start_now");
    wait_until([&] { return earned(user) > before; }, "more credit after a restart");
    user.click("nav_projects");
    const QString practice = "project_" + QString::fromStdString(user.app().model().practice_key().hex());
    user.click(practice + "/details");
    user.wait_for_text(practice + "/traffic_cost", "None");
    QCOMPARE(total_of(History(home.history_file()).days()).tokens, 0);
    QCOMPARE(total_of(History(home.history_file()).days()).seconds, 0);
    // The other project's status has been fetched a few times, which is less than one unit of practice moves.
    QCOMPARE_LT(user.view().bytes_this_month, 100'000);
    user.click(practice + "/leave");
    user.click("question/yes");
    wait_until([&] { return !std::filesystem::exists(home.practice_folder()); }, "the folder to go");
    wait_until([&] { return !user.view().devices.back().enabled; }, "the CPU to be off");
    user.find("practice");
    QCOMPARE(other.status().bytes_down, 0);
  }

  void the_practice_project_leaves_a_real_project_paused_and_waiting_for_idle_time() {
    TestProject real(endless, {{"name", "Poems"}});
    real.serve();
    FakePc pc(1);
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    Driver user(on(pc, real.scratch() / "home"));
    const VolunteerModel& model = user.app().model();
    user.join(real);
    user.press(Qt::Key_P, Qt::ControlModifier);
    user.wait_for_text(card_of(real) + "/project_state", "Paused");
    user.wait_for_text("practice_text", "starts when you resume");
    user.click("practice");
    wait_until([&] { return !model.practice_key().empty(); }, "the practice project");
    QCOMPARE(user.view().preferences.pause, Pause::until_resumed);

    user.press(Qt::Key_P, Qt::ControlModifier);
    user.click("nav_projects");
    const QString practice = "project_" + QString::fromStdString(model.practice_key().hex());
    wait_until([&] { return user.view().projects.at(1).earned_tokens > 0; }, "credit in the practice project");
    QCOMPARE(real.status().bytes_down, 0);
    QCOMPARE(user.text(practice + "/project_state"), "Donating, even while you use the PC");
    QCOMPARE(user.text(card_of(real) + "/project_state"), "Waiting for idle time");
    inspect(user, "projects-practice");
    user.click("nav_overview");
    user.wait_for_text("started_projects", "Practice may train even while you use the PC");
    inspect(user, "overview-two-projects");
    user.click("started_projects_action");
    user.wait_for_text("headline", "Waiting for idle time");

    user.click("nav_projects");
    user.click(card_of(real) + "/project_waiting_action");
    wait_until([&] { return real.status().accepted > 0; }, "work for the project that was started");
    user.wait_for_text(practice + "/project_state", "Waiting for idle time");
  }

  void a_bad_invite_is_explained_and_a_silent_server_holds_nothing_up() {
    TestProject project(1);
    project.serve();
    project.stop_serving();
    Driver user(project.volunteer());
    user.click("find_project");
    user.enter("invite", "hello");
    user.wait_for_text("invite_problem", "not an invite link");
    user.paste("invite", QString::fromStdString(project.invite().link()));
    user.wait_for_text("invite_problem", "may be offline");
    user.click("invite_problem_details");
    user.wait_for_text("invite_problem_cause", "Cannot reach");

    QTcpServer silent;
    QVERIFY(silent.listen(QHostAddress::LocalHost));
    user.paste("invite", QString("https://127.0.0.1:%1/#key=%2").arg(silent.serverPort()).arg(QString(64, 'a')));
    wait_until([&] { return silent.hasPendingConnections(); }, "the preview to connect");
    const QTcpSocket* const caller = silent.nextPendingConnection();
    user.press(Qt::Key_P, Qt::ControlModifier);
    const Path settings = Home(project.scratch() / "home").settings_file();
    wait_until([&] { return read_file(settings).find("until_resumed") != std::string::npos; }, "the pause to be saved");
    QCOMPARE(caller->state(), QTcpSocket::ConnectedState);
    user.click("asking_action");
    QTRY_COMPARE(caller->state(), QTcpSocket::UnconnectedState);
    QVERIFY(user.visible("invite_problem") == nullptr);
  }

  void a_project_that_has_gone_offline_says_so_in_plain_words() {
    TestProject project(endless, {{"name", "Poems"}});
    project.serve();
    project.stop_serving();
    Driver user(project.volunteer());
    user.app().model().join(project.invite(), true, "Poems");
    user.wait_for_text("sentence", "Poems is offline.");
    user.wait_for_text("sentence", "tries again in 0:");
    QCOMPARE(user.text("headline"), "Project offline");
    inspect(user, "overview-offline");
    user.click("nav_projects");
    user.wait_for_text("project_unreachable", "Poems is offline. Your work is saved");
    inspect(user, "projects-offline");
    user.click("project_unreachable_details");
    user.wait_for_text("project_unreachable_cause", "Cannot reach");
  }

  void a_notification_waits_for_the_end_of_a_game_and_obeys_its_switch() {
    const Notifications desktop;
    TestProject project(2, {{"name", "<b>Short</b>"}});
    project.serve();
    FakePc pc(1);
    pc.change([](PcState& state) { state.games = {{DetectedGame::Kind::steam, "racer"}}; });
    const Home home(project.scratch() / "home");
    Driver user(on(pc, home.folder()));
    VolunteerModel& model = user.app().model();
    model.change([](Preferences& preferences) { preferences.calm_seconds = 0; });
    int announced = 0;
    connect(&user.app().notifier(), &Notifier::notification_ready, this, [&] { ++announced; });
    // Nothing is trained during a game, so the test writes the milestone into the history. Leaving a project makes the
    // window read the history again.
    const auto reach = [&](int64_t tokens) {
      History(home.history_file()).add_usage({.day = "2026-01-02", .tokens = tokens});
      model.join(project.invite(), false);
      model.leave(project.invite().project_key);
      user.click("nav_statistics");
      user.wait_for_text("total_tokens", tokens < 1'000'000'000 ? "1M tokens" : "1B tokens");
    };
    user.click("nav_statistics");
    user.wait_for_text("total_tokens", "0");
    reach(1'000'000);
    QCOMPARE(announced, 0);
    pc.change([](PcState& state) { state.games.clear(); });
    wait_until([&] { return desktop.seen.contains("A million tokens"); }, "the milestone");

    model.change([](Preferences& preferences) { preferences.notifications = false; });
    reach(1'000'000'000);
    model.change([](Preferences& preferences) { preferences.notifications = true; });
    user.join(project);
    wait_until([&] { return desktop.seen.contains("‹b›Short‹/b› has finished"); }, "the notification");
    user.wait_for_text(card_of(project) + "/project_state", "Finished");
    QVERIFY(!desktop.seen.contains("A billion tokens"));
  }

  void stopped_work_is_announced_and_can_be_tried_again() {
    const Notifications desktop;
    TestProject project(endless);
    project.serve();
    std::atomic<bool> broken = true;
    VolunteerOptions options = project.volunteer();
    options.edges.adapt_trainer = [&](TrainerOptions trainer) {
      if (broken) throw Error("The trainer is missing.");
      return trainer;
    };
    Driver user(options);
    user.join(project);
    user.click("nav_overview");
    user.wait_for_text("work_problem", "failures in a row.");
    inspect(user, "overview-stopped");
    user.click("work_problem_details");
    user.wait_for_text("work_problem_cause", "The trainer is missing.");
    wait_until([&] { return desktop.seen.contains("has stopped"); }, "the notification");
    broken = false;
    user.click("work_problem_action");
    wait_until([&] { return desktop.seen.contains("Milestone reached"); }, "the first milestone");
    QVERIFY(user.visible("work_problem") == nullptr);
  }

  void a_strangers_text_stays_text_and_fits() {
    const std::string markup = "<h1>&amp;<img src=x>";
    const std::string name = markup + std::string(80, 'W');
    TestProject project(endless, {{"name", name}, {"owner", name}, {"description", markup + std::string(900, 'W')}});
    project.serve();
    Driver user(project.volunteer());
    user.app().model().change(
        [&](Preferences& preferences) { preferences.profile = {name.substr(0, 64), name.substr(0, 64)}; });
    user.window().resize(user.window().minimumSize());
    user.join(project);
    user.click("details");
    wait_until([&] { return user.view().projects.at(0).earned_tokens > 0; }, "credit");
    for (const auto& [page, label] :
         {std::pair("projects", "description"), {"overview", "learning_name"}, {"statistics", "place_name"}}) {
      user.click(QString("nav_") + page);
      user.wait_for_text(label, QString::fromStdString(markup));
      const auto& shown = user.find<Page>(page);
      QTRY_COMPARE(shown.widget()->width(), shown.viewport()->width());
    }
    user.click("nav_history");
    const QModelIndex cell = user.find<QTableView>("history_table").model()->index(0, HistoryModel::project);
    QCOMPARE(cell.data(), QString::fromStdString(name));
    QTextDocument tooltip;
    tooltip.setHtml(cell.data(Qt::ToolTipRole).toString());
    QCOMPARE(tooltip.toPlainText(), QString::fromStdString(name));
    for (const QLabel* const label : user.window().findChildren<QLabel*>())
      QCOMPARE(label->textFormat(), Qt::PlainText);
    QCOMPARE(user.window().size(), user.window().minimumSize());
  }
};

WINDOW_TEST_MAIN(TestWindowWork)
#include "test_window_work.moc"
