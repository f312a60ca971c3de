// These tests check a volunteer's settings and their file, without the command line.
#include <nlohmann/json.hpp>
#include "core/base/error.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"
#include "core/volunteer/settings/volunteer_settings.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestVolunteerSettings : public QObject {
  Q_OBJECT

 private slots:
  void a_file_from_an_editor_is_read_and_a_broken_one_is_kept() {
    const ScratchFolder home;
    const Path file = Home(home.path()).settings_file();
    write_file(file, "\xEF\xBB\xBF{\r\n \"Always\": true\r\n}\r\n");
    SettingsFile settings(file);
    QVERIFY(settings.current().always);

    write_file(file, "{\"always\": fals");
    QVERIFY(settings.refresh() && settings.current().always);
    VERIFY_CONTAINS(settings.problem(), "settings.json");
    VERIFY_FAILS(settings.change([](Preferences& any) { any.welcomed = true; }), "Cannot use the settings");
    QCOMPARE(read_file(file), "{\"always\": fals");
    write_file(file, "{\"version\": 2}");
    VERIFY_FAILS(SettingsFile{file}, "version 2");
    write_file(file, "{}");
    QVERIFY(settings.refresh() && settings.problem().empty() && !settings.current().always);
  }

  void the_file_holds_what_differs_from_the_defaults_and_every_named_device() {
    const ScratchFolder home;
    const Path file = Home(home.path()).settings_file();
    SettingsFile(file).change([](Preferences& preferences) {
      preferences.theme = Theme::dark;
      preferences.pause_for_an_hour(100);
      preferences.schedule[0] = 3;
      preferences.devices = {{"cpu", false}, {"GPU-aB", true}};
    });
    const Json expected = {{"version", 1},         {"theme", "dark"},          {"pause", "hour"},
                           {"paused_until", 3700}, {"schedule.monday", "0-2"}, {"device.cpu", false},
                           {"device.GPU-aB", true}};
    QCOMPARE(to_text(Json::parse(read_file(file))), to_text(expected));
    QVERIFY(SettingsFile(file).current().theme == Theme::dark);
  }

  void a_value_out_of_range_changes_nothing() {
    const ScratchFolder home;
    SettingsFile settings(Home(home.path()).settings_file());
    VERIFY_FAILS(settings.change([](Preferences& preferences) { preferences.ceiling_celsius = 200; }),
                 "ceiling_celsius");
    QVERIFY(settings.current() == Preferences());
    Preferences preferences;
    QVERIFY_THROWS_EXCEPTION(UsageError, set_from_text(preferences, "theme", "pink", 0));
  }

  void each_setting_has_a_sentence_of_help_and_reads_its_own_text() {
    Preferences preferences{.devices = {{"cpu", true}}};
    const Preferences before = preferences;
    for (const Setting& setting : volunteer_settings(preferences)) {
      QVERIFY2(setting.help().ends_with('.'), setting.key().c_str());
      set_from_text(preferences, setting.key(), setting.text(), 0);
    }
    QVERIFY(preferences == before);
  }
};

QTEST_GUILESS_MAIN(TestVolunteerSettings)
#include "test_volunteer_settings.moc"
