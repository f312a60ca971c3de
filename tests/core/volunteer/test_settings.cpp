// These tests change a volunteer's settings and identity through the command line.
#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

class TestSettings : public QObject {
  Q_OBJECT

 private slots:
  void what_the_command_line_sets_is_what_the_volunteer_reads() {
    const ScratchFolder home;
    SettingsFile running(Home(home.path()).settings_file());
    const Json shown =
        run_lullwork({"settings", "--home", home.path(), "--json", "name=Zoë 测试", "Intensity=Quiet",
                      "yield_to=doom, Half Life.exe", "schedule.monday=22-7", "schedule.sunday=", "device.GPU-aB12=off",
                      "device.cpu=on", "monthly_data_gb=1.5", "pause=hour", "download_from_hub=off"})
            .json();
    QVERIFY(shown["schedule.monday"] == "0-7,22-24" && shown["disk_gb"] == 20);
    QVERIFY(running.current().download_from_hub);
    QVERIFY(running.refresh() && !running.refresh());
    const Preferences read = running.current();
    QCOMPARE(read.profile.name, "Zoë 测试");
    QVERIFY(read.intensity == Intensity::quiet && read.ceiling() == 70 && read.monthly_data_gb == 1.5);
    QVERIFY(!read.download_from_hub);
    QCOMPARE(read.yield_to, (std::vector<std::string>{"doom", "Half Life.exe"}));
    QVERIFY(read.schedule[0].count() == 9 && read.schedule[1].all() && read.schedule[6].none());
    QVERIFY((read.devices == std::map<std::string, bool>{{"GPU-aB12", false}, {"cpu", true}}));
    QCOMPARE_GT(read.seconds_paused(unix_time()).value_or(0), 3000);

    running.change([](Preferences&) {});
    QVERIFY(SettingsFile(Home(home.path()).settings_file()).current() == read);
  }

  void a_wrong_value_names_its_setting_and_changes_nothing() {
    const ScratchFolder home;
    for (const auto& [change, words] : std::map<std::string, std::string>{{"ceiling_celsius=200", "ceiling_celsius"},
                                                                          {"idle_minutes=nan", "idle_minutes"},
                                                                          {"intensity=loud", "quiet, balanced, full"},
                                                                          {"schedule.friday=9-25", "\"9-25\""},
                                                                          {"always=maybe", "true or false"},
                                                                          {"proxy=gopher://x", "proxy"},
                                                                          {"colour=red", "no setting \"colour\""},
                                                                          {"device.0=on", "UUID"},
                                                                          {"quiet", "KEY=VALUE"}}) {
      const Finished refused = run_lullwork({"settings", "--home", home.path(), "team=Owls", change});
      VERIFY_CONTAINS(refused.err, words);
      QCOMPARE(refused.status, 2);
    }
    QVERIFY(!std::filesystem::exists(Home(home.path()).settings_file()));
  }

  void an_identity_moves_to_a_second_pc_and_the_one_there_is_kept() {
    const ScratchFolder scratch;
    const Path backup = scratch.path() / "backup.key";
    const Home first(scratch.path() / "first");
    const Home second(scratch.path() / "second");
    VERIFY_CONTAINS(run_lullwork({"identity", "--home", first.folder(), "--backup", backup}).err, "no identity");
    const PublicKey moved = first.identity().public_key();
    const PublicKey replaced = second.identity().public_key();
    run_lullwork({"identity", "--home", first.folder(), "--backup", backup, "--json"}).json();
    QVERIFY((std::filesystem::status(backup).permissions() & std::filesystem::perms::others_read) ==
            std::filesystem::perms::none);

    write_file(scratch.path() / "holiday.txt", "not a key");
    VERIFY_FAILS(second.restore_identity(scratch.path() / "holiday.txt"), "holiday.txt");
    QCOMPARE(second.identity().public_key(), replaced);
    VERIFY_FAILS(second.back_up_identity(backup), "not a backup of this identity");
    first.back_up_identity(backup);
    const Json restored = run_lullwork({"identity", "--home", second.folder(), "--restore", backup, "--json"}).json();
    QCOMPARE(second.identity().public_key(), moved);
    QCOMPARE(SigningKey::load(restored["replaced"].get<std::string>()).public_key(), replaced);
  }
};

QTEST_GUILESS_MAIN(TestSettings)
#include "test_settings.moc"
