#include "core/platform/windows/game_probe.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/text/text.h"
#include "core/base/windows/registry.h"
#include "core/platform/steam_tools.h"
#include "core/platform/windows/processes.h"

// This header must follow windows.h.
#include <shellapi.h>

namespace lullwork {
namespace {

// These programs cover the screen without being games. Explorer draws the desktop itself.
constexpr std::array covering_programs = {"explorer", "LockApp", "LogonUI"};

// Steam leaves RunningAppID set when it crashes, so the value counts only while Steam itself runs.
std::optional<DetectedGame> steam_game(const ProcessNames& processes) {
  const DWORD app = RegistryKey{HKEY_CURRENT_USER, R"(Software\Valve\Steam)"}.number("RunningAppID").value_or(0);
  const auto is_steam = [](const auto& process) { return is_same_program("steam", process.second); };
  if (app == 0 || is_steam_tool(app) || std::ranges::none_of(processes, is_steam)) return std::nullopt;
  const RegistryKey app_key{HKEY_CURRENT_USER, formatted(R"(Software\Valve\Steam\Apps\{})", app)};
  return DetectedGame{DetectedGame::Kind::steam, printable(app_key.text("Name"))};
}

bool fills_its_screen(HWND window) {
  MONITORINFO screen{.cbSize = sizeof screen};
  RECT frame{};
  RECT common{};
  if (::GetWindowRect(window, &frame) == FALSE ||
      ::GetMonitorInfoW(::MonitorFromWindow(window, MONITOR_DEFAULTTONULL), &screen) == FALSE)
    return false;
  // Where there is no taskbar, an ordinary maximised window covers its screen too, but it has a title bar.
  const bool has_title = (::GetWindowLongW(window, GWL_STYLE) & WS_CAPTION) == WS_CAPTION;
  ::IntersectRect(&common, &frame, &screen.rcMonitor);
  return !has_title && ::EqualRect(&common, &screen.rcMonitor) != FALSE;
}

// QUNS_BUSY is left out, because the invisible overlays of graphics drivers keep Windows in that state.
bool shell_sees_full_screen() {
  QUERY_USER_NOTIFICATION_STATE state = QUNS_ACCEPTS_NOTIFICATIONS;
  return SUCCEEDED(::SHQueryUserNotificationState(&state)) &&
         (state == QUNS_RUNNING_D3D_FULL_SCREEN || state == QUNS_PRESENTATION_MODE);
}

// Only the foreground window is examined, because the drivers' overlays fill the screen too.
std::optional<DetectedGame> full_screen_window(const ProcessNames& processes) {
  HWND window = ::GetForegroundWindow();
  if (!shell_sees_full_screen() && (window == nullptr || !fills_its_screen(window))) return std::nullopt;
  DWORD id = 0;
  ::GetWindowThreadProcessId(window, &id);
  const std::string name = id != 0 && processes.contains(id) ? processes.at(id) : "";
  const auto matches = [&](const char* program) { return is_same_program(program, name); };
  if (is_ours(id, name) || lower_case(name).ends_with(".scr") || std::ranges::any_of(covering_programs, matches))
    return std::nullopt;
  return DetectedGame{DetectedGame::Kind::full_screen, name};
}

}  // namespace

std::vector<DetectedGame> find_games(const std::vector<std::string>& listed) {
  const ProcessNames processes = list_processes();
  std::vector<DetectedGame> games;
  for (const std::optional<DetectedGame>& game : {steam_game(processes), full_screen_window(processes)}) {
    if (game) games.push_back(*game);
  }
  std::set<std::string> seen;
  for (const auto& process : processes) {
    const auto matches = [&](const std::string& typed) { return is_same_program(typed, process.second); };
    if (std::ranges::any_of(listed, matches) && !is_ours(process.first, process.second) &&
        seen.insert(process.second).second)
      games.push_back({DetectedGame::Kind::listed, process.second});
  }
  return games;
}

}  // namespace lullwork
