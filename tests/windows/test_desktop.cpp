// These tests cover idleness, games, power and the desktop's settings on Windows.
#include "core/base/clock.h"
#include "core/base/process/shared_library.h"
#include "core/base/process/this_process.h"
#include "core/base/windows/registry.h"
#include "core/net/trust_store.h"
#include "core/platform/pc_memory.h"
#include "core/platform/pc_watcher.h"
#include "core/platform/system_settings.h"
#include "core/platform/windows/game_probe.h"
#include "core/platform/windows/power.h"
#include "tests/windows/support.h"

// These headers must follow windows.h.
#include <netlistmgr.h>
#include <xinput.h>

using namespace lullwork;

namespace {

constexpr const char* run_key = R"(Software\Microsoft\Windows\CurrentVersion\Run)";

std::string games(DetectedGame::Kind kind, const std::vector<std::string>& listed = {}) {
  std::string found;
  for (const DetectedGame& game : find_games(listed)) {
    if (game.kind == kind) (found += game.program) += ';';
  }
  return found;
}

double idle_seconds(PcWatcher& pc) { return pc.poll({.gpus = false}).idle_seconds.value_or(-1); }

}  // namespace

TEST_CASE("a key and a controller end idleness, and a stick's jitter does not") {
  const SharedLibrary xinput(sibling_program("fakes/xinput1_4.dll"));
  XINPUT_GAMEPAD& pad = xinput.function<XINPUT_STATE*()>("fake_controller")()->Gamepad;
  pad.sThumbLX = 9000;
  const std::unique_ptr<PcWatcher> pc = watch_this_pc();
  const auto ends_idleness = [&](const std::function<void()>& input) {
    REQUIRE(eventually([&] { return idle_seconds(*pc) > 1; }));
    const double before = idle_seconds(*pc);
    input();
    for (int polls = 0; polls < 10; ++polls, sleep_for(0.02)) {
      if (idle_seconds(*pc) < before) return true;
    }
    return false;
  };
  CHECK(ends_idleness([] {
    for (const DWORD flags : {0, KEYEVENTF_KEYUP}) ::keybd_event(VK_SHIFT, 0, flags, 0);
  }));
  CHECK(!ends_idleness([&] { pad.sThumbLX = 11'000; }));
  CHECK(ends_idleness([&] { pad.sThumbLX = -11'000; }));
  CHECK(ends_idleness([&] { pad.bRightTrigger = 200; }));
  CHECK(ends_idleness([&] { pad.wButtons = XINPUT_GAMEPAD_A; }));
  CHECK(pc->poll({.gpus = false}).idle_source == "Windows");
  pad = {};
}

TEST_CASE("a window that fills the screen is a game, unless it has a title or locks the screen") {
  const auto seen = [] { return games(DetectedGame::Kind::full_screen); };
  {
    const FakeProgram game({"full-screen"}, "Jëu.exe");
    CHECK(eventually([&] { return seen() == "Jëu.exe;"; }));
  }
  CHECK(eventually([&] { return seen().empty(); }));
  for (const auto& [mode, name] : {std::pair{"titled", "editor.exe"}, std::pair{"full-screen", "LockApp.exe"}}) {
    FakeProgram other({mode}, name);
    REQUIRE(eventually([&] {
      DWORD in_front = 0;
      ::GetWindowThreadProcessId(::GetForegroundWindow(), &in_front);
      return other->id() == int64_t{in_front};
    }));
    CHECK(seen().empty());
  }
}

TEST_CASE("Steam's game counts only while Steam runs, and its tools never do") {
  const ScratchRegistry registry;
  registry.set_number(R"(Software\Valve\Steam)", "RunningAppID", 440);
  RegistryKey{HKEY_CURRENT_USER, R"(Software\Valve\Steam\Apps\440)"}.set_text("Name", "Zoë's Game");
  CHECK(games(DetectedGame::Kind::steam).empty());
  const FakeProgram steam({"deaf"}, "Steam.exe");
  CHECK(games(DetectedGame::Kind::steam) == "Zoë's Game;");
  constexpr DWORD wallpaper_engine = 431'960;
  for (const DWORD app : {DWORD{0}, wallpaper_engine}) {
    registry.set_number(R"(Software\Valve\Steam)", "RunningAppID", app);
    CHECK(games(DetectedGame::Kind::steam).empty());
  }
}

TEST_CASE("a listed program is found once, as people type it, and a trainer never") {
  const FakeProgram first({"deaf"}, "Blender.exe");
  const FakeProgram second({"deaf"}, "Blender.exe");
  const FakeProgram trainer({"deaf"}, "lullwork-trainer.exe");
  CHECK(games(DetectedGame::Kind::listed, {R"("C:\Apps\BLENDER.exe")", "lullwork-trainer", "blend", ""}) ==
        "Blender.exe;");
  const std::unique_ptr<PcWatcher> pc = watch_this_pc();
  CHECK(eventually([&] { return pc->poll({{"blender"}, false}).games.size() == 1; }));
}

TEST_CASE("only a PC that is known to be unplugged is on its battery") {
  CHECK(is_on_battery({.ACLineStatus = AC_LINE_OFFLINE}));
  CHECK(!is_on_battery({.ACLineStatus = AC_LINE_ONLINE}));
  CHECK(!is_on_battery({.ACLineStatus = AC_LINE_UNKNOWN}));
  CHECK(is_metered(NLM_CONNECTION_COST_FIXED));
  CHECK(!is_metered(NLM_CONNECTION_COST_UNRESTRICTED | NLM_CONNECTION_COST_CONGESTED));
  CHECK(!network_is_metered());
  CHECK(pc_memory_bytes() > int64_t{1} << 30);
}

TEST_CASE("the PC is kept awake and running, and its screen is not") {
  // Wine has no power requests, so stand-ins count them.
  static std::map<POWER_REQUEST_TYPE, int> held;
  SleepInhibitor sleep([](REASON_CONTEXT*) { return ::CreateEventW(nullptr, TRUE, FALSE, nullptr); },
                       [](HANDLE, POWER_REQUEST_TYPE type) -> BOOL { return ++held[type]; },
                       [](HANDLE, POWER_REQUEST_TYPE type) -> BOOL { return held[type]--; });
  REQUIRE(sleep.inhibit(true));
  REQUIRE(sleep.inhibit(true));
  CHECK(held == decltype(held){{PowerRequestSystemRequired, 1}, {PowerRequestExecutionRequired, 1}});
  REQUIRE(sleep.inhibit(false));
  CHECK(held == decltype(held){{PowerRequestSystemRequired, 0}, {PowerRequestExecutionRequired, 0}});
}

TEST_CASE("Windows' own authorities are trusted together with the installed bundle") {
  for (const char* name : {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})
    ::_putenv_s(name, "");
  const TrustStore store = system_trust_store();
  CHECK(store.native);
  CHECK(contains(read_file(store.file), "-----BEGIN CERTIFICATE-----"));
}

TEST_CASE("start at login follows Task Manager's switch too") {
  const ScratchRegistry registry;
  const Command command{R"(C:\Zoë 测试\lullwork-desktop.exe)", {"--hidden", "--home", R"(D:\my home\)"}};
  CHECK(!starts_at_login());
  start_at_login(command);
  CHECK(starts_at_login());
  CHECK(RegistryKey{HKEY_CURRENT_USER, run_key}.text("Lullwork") ==
        R"("C:\Zoë 测试\lullwork-desktop.exe" "--hidden" "--home" "D:\my home\\")");
  registry.set_number(R"(Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run)", "Lullwork", 3,
                      REG_BINARY);
  CHECK(!starts_at_login());
  start_at_login(command);
  CHECK(starts_at_login());
  stop_starting_at_login();
  stop_starting_at_login();
  CHECK(!starts_at_login());
  CHECK(contains(error_of([] { start_at_login({std::string(300, 'x')}); }), "too long"));
}

TEST_CASE("the proxy is the one for HTTPS, if it is switched on") {
  const ScratchRegistry registry;
  const RegistryKey settings{HKEY_CURRENT_USER, R"(Software\Microsoft\Windows\CurrentVersion\Internet Settings)"};
  for (const char* name : {"https_proxy", "all_proxy"}) ::_putenv_s(name, "");
  const auto proxy_for = [&](const char* text) {
    settings.set_text("ProxyServer", text);
    return system_proxy();
  };
  CHECK(proxy_for("proxy.example:8080").empty());
  registry.set_number(settings.path, "ProxyEnable", 1);
  CHECK(proxy_for("proxy.example:8080") == "http://proxy.example:8080");
  CHECK(proxy_for("http=a.example:1; HTTPS=b.example:2;socks=c.example:3") == "http://b.example:2");
  CHECK(proxy_for("ftp=a.example:1;socks=c.example:3") == "socks5h://c.example:3");
  CHECK(proxy_for("http://[::1]:9") == "http://[::1]:9");
}
