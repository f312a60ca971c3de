#include "core/platform/linux/process_probe.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/text/text.h"
#include "core/platform/program_names.h"
#include "core/platform/steam_tools.h"

namespace lullwork {
namespace {

// A process gets its name a moment before its arguments, especially under Wine, so it is read again in this many scans.
constexpr int64_t scans_to_settle = 2;
// Each name is read only once in this many scans. Reading all names in every scan would take half of the CPU time that
// the idle app may use.
constexpr int64_t scans_for_all_names = 5;

// Shells, interpreters and Wine may wait for a download or a click before they exec the game.
bool may_be_launcher(const ProcessInfo& process) {
  constexpr std::array shells = {"sh", "bash", "dash", "zsh", "fish", "perl"};
  return std::ranges::any_of(process.names, [&](const std::string& name) {
    return std::ranges::find(shells, name) != shells.end() || name.starts_with("python") || name.starts_with("wine");
  });
}

// Steam runs each game as `reaper SteamLaunch AppId=N -- COMMAND`, and the reaper ends with the game. RunningAppID in
// Steam's registry is not read, since it outlives a crash.
std::optional<std::string> steam_game(const ProcessInfo& process) {
  const std::vector<std::string>& arguments = process.arguments;
  if (arguments.size() < 2 || arguments[1] != "SteamLaunch" || path_basename(arguments[0]) != "reaper")
    return std::nullopt;
  constexpr std::string_view app_option = "AppId=";
  if (arguments.size() > 2 && arguments[2].starts_with(app_option) &&
      is_steam_tool(std::strtoll(arguments[2].c_str() + app_option.size(), nullptr, 10)))
    return std::nullopt;
  // Each wrapper, such as Steam's runtime, ends its own options with "--".
  const auto last = std::find(arguments.rbegin(), arguments.rend(), "--");
  if (last == arguments.rend() || last == arguments.rbegin()) return "";
  const auto under_proton = std::find_if(last.base(), arguments.end(), is_windows_program);
  return printable(path_basename(under_proton != arguments.end() ? *under_proton : *last.base()));
}

}  // namespace

// After an exec, only the name shows that a process has become another program.
bool ProcessProbe::has_changed(const ProcessEntry& entry, const CachedProcess& cached, double now) const {
  if (cached.seen_in_scan == 0 || cached.inode != entry.inode) return true;
  if (cached.process.is_kernel_thread) return false;
  const bool is_due = now < cached.startup_end || (entry.id + scans_) % scans_for_all_names == 0;
  return (is_due || may_be_launcher(cached.process)) && read_comm(entry.id) != cached.process.comm;
}

void ProcessProbe::scan() {
  ++scans_;
  const double now = clock_.seconds();
  for (const ProcessEntry& entry : list_processes()) {
    CachedProcess& cached = cache_[entry.id];
    if (has_changed(entry, cached, now)) {
      cached.changed_in_scan = scans_;
      cached.startup_end = now + startup_seconds_;
    }
    // A game that has ended keeps its name until its parent reaps it, so a detected game is read again in every scan.
    if (cached.was_game || scans_ - cached.changed_in_scan <= scans_to_settle) cached.process = read_process(entry.id);
    cached.inode = entry.inode;
    cached.seen_in_scan = scans_;
  }
  std::erase_if(cache_, [&](const auto& entry) { return entry.second.seen_in_scan != scans_; });
}

std::vector<DetectedGame> ProcessProbe::read(const std::vector<std::string>& listed) {
  scan();
  std::set<std::string> wanted;
  for (const std::string& typed : listed) wanted.insert(normalised_program_name(typed));
  wanted.erase("");

  std::set<std::pair<DetectedGame::Kind, std::string>> found;
  const int64_t own_id = ::getpid();
  for (auto& [id, cached] : cache_) {
    const ProcessInfo& process = cached.process;
    cached.was_game = false;
    if (!process.running || id == own_id || process.is_trainer()) continue;
    const std::optional<std::string> game = steam_game(process);
    const bool is_listed = std::ranges::any_of(process.names, [&](const auto& name) { return wanted.contains(name); });
    if (game) found.emplace(DetectedGame::Kind::steam, *game);
    if (is_listed) found.emplace(DetectedGame::Kind::listed, process.program);
    cached.was_game = game || is_listed;
  }
  std::vector<DetectedGame> games;
  games.reserve(found.size());
  for (const auto& [kind, program] : found) games.push_back({kind, program});
  return games;
}

}  // namespace lullwork
