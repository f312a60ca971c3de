// These tests cover each way of detecting a game. A game must show in the very next poll.
#include "core/platform/linux/process_probe.h"
#include "tests/core/platform/linux/watched_pc.h"
#include "tests/core/platform/sample_devices.h"

using namespace lullwork;
using Kind = DetectedGame::Kind;

namespace {

// This looks for one game among all that are reported, because others may be running on this PC.
bool shows(const WatchedPc& pc, Kind kind, const std::string& program) {
  return pc.games(kind).find(formatted("[{}]", program)) != std::string::npos;
}

Path write_ready_script(const ScratchFolder& folder, const std::string& name, const std::string& commands) {
  Path path = folder.path() / name;
  write_script(path, "echo ready\n" + commands);
  return path;
}

}  // namespace

class TestGames : public QObject {
  Q_OBJECT

 private slots:
  void names_match_as_users_type_them() {
    QVERIFY(is_same_program("eldenring", "EldenRing.EXE"));
    QVERIFY(is_same_program(" \"C:\\Games\\Elden Ring\\eldenring.exe\" ", "/opt/eldenring"));
    QVERIFY(is_same_program("Zoë 测试", "zoë 测试.exe"));
    QVERIFY(!is_same_program("elden", "eldenring"));
    QVERIFY(!is_same_program("", ""));
    QVERIFY(!is_same_program("/opt/games/", ".exe"));
  }

  void a_listed_program_shows_while_it_runs() {
    WatchedPc pc;
    pc.list.programs = {"", "Lull (Test) Game", "lull-test-a-very-long-name-two"};
    QCOMPARE(pc.games(Kind::listed), "");
    const NamedProgram same_start("lull-test-a-very-long-name-one");
    NamedProgram game("lull (test) game");
    QCOMPARE(pc.games(Kind::listed), "[lull (test) game]");
    for (int i = 0; i < 5; ++i) pc.poll();
    game.end();
    QCOMPARE(pc.games(Kind::listed), "");

    const NamedProgram first("lull-test-a-very-long-name-two");
    const NamedProgram second("lull-test-a-very-long-name-two");
    QCOMPARE(pc.games(Kind::listed), "[lull-test-a-very-long-name-two]");
    pc.list.programs = {"lull-test-a-very-long-name-one"};
    QCOMPARE(pc.games(Kind::listed), "[lull-test-a-very-long-name-one]");
  }

  void a_windows_game_goes_by_its_own_name() {
    WatchedPc pc;
    pc.list.programs = {"lulltest-win64-shipping"};
    NamedProgram game("launcher");
    QCOMPARE(pc.games(Kind::listed), "");
    game.become("wine64-preloader", "Z:\\games\\Lull Test\\LullTest-Win64-Shipping.exe");
    QCOMPARE(pc.games(Kind::listed), "[LullTest-Win64-Shipping.exe]");
  }

  void a_script_goes_by_its_own_name() {
    const ScratchFolder folder;
    WatchedPc pc;
    pc.list.programs = {"lull-test-start-the-game.sh"};
    FixtureProcess script({write_ready_script(folder, "lull-test-start-the-game.sh", "read -r line\n")});
    script.next_line();
    QCOMPARE(pc.games(Kind::listed), "[lull-test-start-the-game.sh]");
  }

  void an_old_process_that_becomes_a_game_is_found() {
    const ScratchFolder folder;
    const Path game = write_ready_script(folder, "lull-test-game", "read -r line\n");
    FixtureProcess script({write_ready_script(folder, "launcher", "read -r game\nexec \"$game\"\n")});
    script.next_line();
    NamedProgram other("updater");
    ProcessProbe probe(0);
    const auto listed = [&] {
      return std::ranges::count(probe.read({"lull-test-game", "lull-test-other"}), Kind::listed, &DetectedGame::kind);
    };
    for (int scan = 0; scan < 10; ++scan) QCOMPARE(listed(), 0);
    script.request(game.string());
    QCOMPARE(listed(), 1);
    other.become("lull-test-other");
    for (int scan = 0; scan < 4; ++scan) listed();
    QCOMPARE(listed(), 2);
  }

  void steam_shows_while_its_reaper_runs() {
    const WatchedPc pc;
    const NamedProgram audio_editor("reaper", {"song.rpp", "--", "lull-song"});
    const NamedProgram search("grep", {"SteamLaunch", "--", "lull-file"});
    QVERIFY(!shows(pc, Kind::steam, "lull-song") && !shows(pc, Kind::steam, "lull-file"));

    const NamedProgram wallpaper_engine("reaper", {"SteamLaunch", "AppId=431960", "--", "/steam/wallpaper64.exe"});
    NamedProgram native("reaper", {"SteamLaunch", "AppId=1", "--", "/steam/common/Lull/lull.x86_64", "-windowed"});
    const NamedProgram proton("reaper", {"SteamLaunch", "AppId=2", "--", "/steam/_v2-entry-point", "--",
                                         "/steam/proton", "waitforexitandrun", "/steam/common/Lull Two/Lull Two.exe"});
    QVERIFY(shows(pc, Kind::steam, "lull.x86_64"));
    QVERIFY(shows(pc, Kind::steam, "Lull Two.exe"));
    native.end();
    QVERIFY(!shows(pc, Kind::steam, "lull.x86_64"));
  }

  void game_mode_names_its_game() {
    PrivateBus bus;
    const WatchedPc pc({bus.environment()});
    bus.start(BusService::game_mode);
    QCOMPARE(pc.games(Kind::game_mode), "");
    const NamedProgram game("factorio");
    bus.set_game(game.id());
    QCOMPARE(pc.games(Kind::game_mode), "[factorio]");
    bus.set_game(0);
    QCOMPARE(pc.games(Kind::game_mode), "");
    bus.set_game(game.id());
    bus.stop(BusService::game_mode);
    QCOMPARE(pc.games(Kind::game_mode), "");
  }

  void game_mode_is_never_started() {
    const ScratchFolder folder;
    PrivateBus bus;
    const Path mark = folder.path() / "started";
    write_file(
        bus.service_files() / "com.feralinteractive.GameMode.service",
        formatted("[D-BUS Service]\nName=com.feralinteractive.GameMode\nExec={}\n",
                  write_ready_script(folder, "service", formatted("touch '{}'\nexit 1\n", mark.string())).string()));
    bus.restart();
    QCOMPARE(WatchedPc({bus.environment()}).games(Kind::game_mode), "");
    QVERIFY(!std::filesystem::exists(mark));
  }

  void a_silent_service_holds_up_no_other_on_its_bus() {
    PrivateBus bus;
    const WatchedPc pc({bus.environment()}, short_timeouts);
    const NamedProgram game("factorio");
    bus.set_game(game.id());
    EVENTUALLY(pc.games(Kind::game_mode) == "[factorio]");
    bus.start(BusService::game_mode).freeze(true);
    EVENTUALLY(pc.games(Kind::game_mode).empty());
    bus.set_idle_seconds(7);
    EVENTUALLY(pc.idle_seconds() == 7);
    bus.start(BusService::game_mode).freeze(false);
    EVENTUALLY(pc.games(Kind::game_mode) == "[factorio]");
  }

  void a_full_screen_window_shows_until_it_is_put_away() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    const WatchedPc pc({display.environment()});
    GameWindow game(display, "a-game-with-a-long-name", false);
    QCOMPARE(pc.games(Kind::full_screen), "");
    game.set_full_screen(true);
    QCOMPARE(pc.games(Kind::full_screen), "[a-game-with-a-long-name]");
    const GameWindow in_front(display, "chat", false);
    QCOMPARE(pc.games(Kind::full_screen), "[a-game-with-a-long-name]");
    game.set_full_screen(false);
    QCOMPARE(pc.games(Kind::full_screen), "");
    game.set_full_screen(true);
    game.minimise();
    QCOMPARE(pc.games(Kind::full_screen), "");
  }

  void lockers_savers_and_our_own_window_are_no_games() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    const GameWindow locker(display, "kscreenlocker_greet");
    const GameWindow saver(display, "xfce4-screensaver");
    const GameWindow own(display, "lullwork-desktop");
    const GameWindow game(display, "deadlock");
    QCOMPARE(WatchedPc({display.environment()}).games(Kind::full_screen), "[deadlock]");
  }
};

QTEST_GUILESS_MAIN(TestGames)
#include "test_games.moc"
