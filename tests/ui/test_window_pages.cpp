// Tests the history, the statistics, the settings and the keyboard, in the real window with a real home folder.
#include <QApplication>
#include <QClipboard>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#include <QDoubleSpinBox>
#include <QStyleHints>
#include <QTableView>

#include "core/base/files/durable_files.h"
#include "core/platform/system_settings.h"
#include "core/volunteer/home.h"
#include "tests/support/test_desktop.h"
#include "tests/ui/driver.h"
#include "ui/model/history_model.h"
#include "ui/pages/settings/schedule_grid.h"

using namespace lullwork;

namespace {

// This is a home folder on a PC with one idle GPU.
struct Pc {
  VolunteerOptions options() { return {.home = home.folder(), .edges = hardware.edges()}; }

  ScratchFolder scratch;
  Home home{scratch.path() / "Zoë 测试 @ x"};
  FakePc hardware{1};
};

// Adds units to the history. Every tenth unit is rejected.
void add_units(const Home& home, int64_t count) {
  History history(home.history_file());
  const PublicKey key(std::string(64, 'a'));
  history.save_project({.invite = {"https://127.0.0.1:1", key}, .name = "=Poems"});
  for (int64_t unit = 1; unit <= count; ++unit) {
    HistoryEntry entry = {
        .project = key, .unit = unit, .device = "CPU", .tokens = 1000, .outcome = UnitOutcome::training};
    history.add(entry);
    entry.outcome = unit % 10 == 0 ? UnitOutcome::rejected : UnitOutcome::accepted;
    entry.reason = unit % 10 == 0 ? "It came twice." : "";
    entry.receipt = formatted("receipt {}", unit);
    history.update(entry);
  }
  history.leave_project(key);
}

double contrast(const QColor& first, const QColor& second) {
  const auto light = [](const QColor& colour) {
    const auto linear = [](double part) {
      return part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
    };
    return 0.2126 * linear(colour.redF()) + 0.7152 * linear(colour.greenF()) + 0.0722 * linear(colour.blueF()) + 0.05;
  };
  return std::max(light(first) / light(second), light(second) / light(first));
}

void tab_to(Driver& user, const QString& name) {
  wait_until(
      [&] {
        user.press(Qt::Key_Tab);
        return user.window().focusWidget()->objectName().startsWith(name);
      },
      "Tab to reach " + name);
}

}  // namespace

class TestWindowPages : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void the_history_is_paged_filtered_and_exported() {
    Pc pc;
    add_units(pc.home, 250);
    Driver user(pc.options());
    user.click("nav_history");
    user.wait_for_text("history_count", "250 units");
    auto& table = user.find<QTableView>("history_table");
    const QAbstractItemModel& rows = *table.model();
    QCOMPARE(rows.rowCount(), HistoryModel::page_rows);
    table.scrollToBottom();
    QTRY_COMPARE(rows.rowCount(), 250);
    QCOMPARE(rows.index(249, HistoryModel::unit).data(), "1");

    user.paste("history_search", "no such thing");
    user.wait_for_text("history_empty", "No unit matches");
    user.paste("history_search", "poems");
    user.choose("history_outcome", "Rejected");
    user.wait_for_text("history_count", "25 units");
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(rows.index(1, 0)).center());
    user.wait_for_text("unit_detail", "It came twice.");
    user.click("copy_receipt");
    QCOMPARE(QApplication::clipboard()->text(), "receipt 240");

    user.click("export_csv");
    user.choose_file(pc.scratch.path() / "units");
    user.wait_for_text("toast", "units.csv");
    const QString csv = QString::fromStdString(read_file(pc.scratch.path() / "units.csv"));
    QCOMPARE(csv.count('\n'), 26);
    QCOMPARE(csv.count("'=Poems"), 25);
  }

  void energy_and_cost_are_absent_without_a_reading_or_a_price() {
    Pc pc;
    add_units(pc.home, 10);
    {
      Driver user(pc.options());
      user.click("nav_statistics");
      user.wait_for_text("total_tokens", "9,000 tokens");
      QCOMPARE(user.text("total_energy"), Wording::absent());
      user.find("day_chart");
      user.choose("chart_measure", "kWh");
      user.find("no_chart");
    }
    History(pc.home.history_file())
        .add_usage({.day = "2026-01-02", .seconds = 7200, .kwh = 2.5, .metered_seconds = 3600});
    Driver user(pc.options());
    user.click("nav_statistics");
    user.wait_for_text("total_energy", "2.5 kWh");
    user.wait_for_text("total_energy_note", "1 h 0 min");
    QCOMPARE(user.text("total_cost"), Wording::absent());
    user.click("nav_settings");
    user.enter("price", "0.3");
    user.enter("currency", "EUR");
    user.click("nav_statistics");
    user.wait_for_text("total_cost", "0.75 EUR");
  }

  void settings_outlast_a_restart_and_a_refused_one_is_explained() {
    Pc pc;
    Preferences wanted = {.profile = {.team = "Night owls"},
                          .intensity = Intensity::quiet,
                          .ceiling_celsius = 66,
                          .gpu_memory_gb = 3.5,
                          .power_percent = 60,
                          .always = true,
                          .yield_to = {"blender", "obs"},
                          .upload_mbit_per_second = 2.5,
                          .download_mbit_per_second = 40,
                          .proxy = "none",
                          .welcomed = true,
                          .notifications = false,
                          .theme = Theme::light};
    wanted.schedule[0] = wanted.schedule[1] = 0xfffff0;
    wanted.schedule[2] = 0xffffe7;
    {
      Driver user(pc.options());
      user.click("nav_settings");
      user.enter("team", "Night owls");
      for (const char* const name : {"theme_light", "notifications", "section_work", "intensity_quiet", "always"})
        user.click(name);
      user.enter("ceiling", "66");
      user.enter("gpu_memory", "3.5");
      user.enter("power_percent", "60");
      user.enter("yield_to", " blender,obs, ");
      auto& grid = user.find<ScheduleGrid>("schedule");
      QTest::mousePress(&grid, Qt::LeftButton, {}, grid.area_of({0, 0}).center().toPoint());
      QTest::mouseRelease(&grid, Qt::LeftButton, {}, grid.area_of({3, 1}).center().toPoint());
      QTest::keyClick(&grid, Qt::Key_Down);
      QTest::keyClick(&grid, Qt::Key_Space);
      QTest::keyClick(&grid, Qt::Key_Right, Qt::ShiftModifier);
      user.click("section_limits");
      user.enter("upload_limit", "2.5");
      user.enter("download_limit", "40");
      user.enter("proxy", "none");
      user.enter("proxy", "gopher://what ever");
      user.wait_for_text("toast", "proxy");
      QCOMPARE(user.find<QLineEdit>("proxy").text(), "none");
    }
    choose_theme(Theme::dark);
    Driver user(pc.options());
    QVERIFY(user.view().preferences == wanted);
    QCOMPARE_GT(user.window().grab().toImage().pixelColor(2, 2).lightness(), 200);
    user.click("nav_settings");
    user.click("section_work");
    QCOMPARE(user.find<QDoubleSpinBox>("ceiling").value(), 66);
    QVERIFY(user.find<ScheduleGrid>("schedule").schedule() == wanted.schedule);
  }

  void a_running_app_is_picked_from_a_list() {
    Pc pc;
    const NamedProgram racer("moon-racer");
    Driver user(pc.options());
    user.click("nav_settings");
    user.click("section_work");
    user.click("pick_yield_to");
    QVERIFY(!user.find("picked").isEnabled());
    inspect(user, "dialog-running-apps");
    user.paste("picker_search", "MOON-r");
    user.click("picked");
    wait_until([&] { return user.find<QLineEdit>("yield_to").text() == "moon-racer"; }, "the app in the list");
    QCOMPARE(user.view().preferences.yield_to, std::vector<std::string>{"moon-racer"});
  }

  void start_at_login_is_off_until_asked_for() {
    Pc pc;
    Driver user(pc.options(), {});
    QVERIFY(!starts_at_login());
    user.click("welcome/start_at_login");
    QTRY_VERIFY(starts_at_login());
    user.click("skip_welcome");
    user.click("nav_settings");
    user.click("start_at_login");
    QTRY_VERIFY(!starts_at_login());
  }

  void the_theme_follows_the_desktop_unless_one_is_chosen() {
    Pc pc;
    Driver user(pc.options());
    QDBusConnection portal = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "portal");
    QVERIFY(portal.registerService("org.freedesktop.portal.Desktop"));
    const auto desktop_turns = [&](Qt::ColorScheme scheme) {
      QDBusMessage news = QDBusMessage::createSignal("/org/freedesktop/portal/desktop",
                                                     "org.freedesktop.portal.Settings", "SettingChanged");
      news << "org.freedesktop.appearance" << "color-scheme"
           << QVariant::fromValue(QDBusVariant(scheme == Qt::ColorScheme::Dark ? 1U : 2U));
      wait_until([&] { return portal.send(news) && QApplication::styleHints()->colorScheme() == scheme; },
                 "Qt to hear of it");
    };
    const auto is_light = [&] { return user.window().grab().toImage().pixelColor(2, 2).lightness() > 128; };
    desktop_turns(Qt::ColorScheme::Light);
    QVERIFY(is_light());
    desktop_turns(Qt::ColorScheme::Dark);
    QVERIFY(!is_light());
    user.click("nav_settings");
    user.click("theme_dark");
    desktop_turns(Qt::ColorScheme::Light);
    QVERIFY(!is_light());
    desktop_turns(Qt::ColorScheme::Dark);
    QDBusConnection::disconnectFromBus("portal");
  }

  void both_themes_are_readable() {
    Pc pc;
    Driver user(pc.options());
    user.click("nav_settings");
    for (const char* const theme : {"theme_light", "theme_dark"}) {
      user.click(theme);
      const Colours& set = colours();
      for (const QColor& ground : {set.sidebar, set.window, set.card, set.raised}) {
        for (const QColor& ink : {set.text, set.muted, set.accent, set.good, set.bad})
          QCOMPARE_GE(contrast(ink, ground), 4.5);
      }
      QCOMPARE_GE(contrast(set.on_accent, set.accent), 4.5);
      QCOMPARE_GE(contrast(set.outline, set.card), 3);
    }
  }

  void an_identity_moves_to_another_pc_and_stays_out_of_the_diagnostics() {
    Pc first;
    Pc second;
    const Path copy = first.scratch.path() / "me.key";
    const auto open_section = [](Driver& user) {
      user.click("nav_settings");
      user.click("section_identity");
    };
    PublicKey identity;
    {
      Driver user(first.options());
      open_section(user);
      identity = user.view().identity;
      user.click("back_up");
      user.choose_file(copy);
      user.wait_for_text("toast", "me.key");
      user.click("diagnostics");
      user.choose_file(first.scratch.path() / "report.txt");
      user.wait_for_text("toast", "report.txt");
      const std::string report = read_file(first.scratch.path() / "report.txt");
      VERIFY_CONTAINS(report, "Test GPU 0");
      QVERIFY(!QString::fromStdString(report).contains(QRegularExpression("[0-9a-f]{64}")));
    }
    Driver user(second.options());
    open_section(user);
    const PublicKey own = user.view().identity;
    const auto restore = [&](const Path& file) {
      user.click("restore");
      user.choose_file(file);
      user.click("question/yes");
    };
    restore(first.scratch.path() / "report.txt");
    user.wait_for_text("toast", "report.txt");
    user.wait_for_text("identity", display_text(own.hex()).left(16));
    restore(copy);
    user.wait_for_text("toast", "The previous one is saved");
    user.wait_for_text("identity", display_text(identity.hex()).left(16));
  }

  void a_home_that_cannot_be_opened_is_explained() {
    Pc pc;
    std::optional<FolderLock> donating(pc.home.folder());
    Driver user(pc.options(), {.hidden = true});
    user.wait_for_text("failure", display_text(error_of([&] { const Volunteer second(pc.options()); })));
    donating.reset();
    write_file(pc.home.settings_file(), std::string(200, '?'));
    user.click("open_again");
    user.wait_for_text("failure", "settings.json");
    QCOMPARE(read_file(pc.home.settings_file()), std::string(200, '?'));
    std::filesystem::remove(pc.home.settings_file());
    user.click("open_again");
    user.find("welcome");
  }

  void a_damaged_history_is_reported() {
    Pc pc;
    write_file(pc.home.history_file(), std::string(200, '?'));
    Driver user(pc.options());
    user.wait_for_text("history_problem", "history-damaged-");
  }

  void every_control_has_a_name_and_the_keyboard_reaches_it() {
    TestProject project(100'000);
    project.serve();
    Driver user(project.volunteer(), {.link = QString::fromStdString(project.invite().link())});
    user.find("join");
    QCOMPARE(accessibility_fault(user), "");
    tab_to(user, "join");
    user.press(Qt::Key_Return);
    user.find("loss_plot");
    user.press(Qt::Key_P, Qt::ControlModifier);
    user.wait_for_text("headline", "Paused");

    int key = Qt::Key_1;
    for (const char* const landmark :
         {"pause", "add_list", "donate", "chat_input", "day_chart", "history_table", "check", "section_work"}) {
      user.press(static_cast<Qt::Key>(key++), Qt::ControlModifier);
      user.find(landmark);
      QCOMPARE(accessibility_fault(user), "");
    }
    for (const char* const landmark : {"schedule", "proxy", "back_up"}) {
      tab_to(user, "section_");
      user.press(Qt::Key_Right);
      user.find(landmark);
      QCOMPARE(accessibility_fault(user), "");
    }
  }
};

WINDOW_TEST_MAIN(TestWindowPages)
#include "test_window_pages.moc"
