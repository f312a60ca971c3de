#include "core/platform/linux/process_probe.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/text/text.h"
#include "core/platform/program_names.h"

namespace lullwork {
namespace {

// A process gets its name a moment before its arguments, especially under Wine, so it is read again in this many scans.
constexpr int64_t scans_to_settle = 2;
// Each name is read only once in this many scans. Reading all names in every scan would take half of the CPU time that
// the idle app may use.
constexpr int64_t scans_for_all_names = 5;

// Shells, interpreters and Wine may wait for a download or a click before they exec the game.
bool may_be_launcher(const Process& process) {
  constexpr std::array shells = {"sh", "bash", "dash", "zsh", "fish", "perl"};
  return std::ranges::any_of(process.names, [&](const std::string& name) {
    return std::ranges::find(shells, name) != shells.end() || name.starts_with("python") || name.starts_with("wine");
  });
}

// Steam runs each game as `reaper SteamLaunch AppId=N -- COMMAND`, and the reaper ends with the game. RunningAppID in
// Steam's registry is not read, since it outlives a crash.
std::optional<std::string> steam_game(const Process& process) {
  const std::vector<std::string>& words = process.arguments;
  if (words.size() < 2 || words[1] != "SteamLaunch" || without_folder(words[0]) != "reaper") return std::nullopt;
  // Each wrapper, such as Steam's runtime, ends its own options with "--".
  const auto last = std::find(words.rbegin(), words.rend(), "--");
  if (last == words.rend() || last == words.rbegin()) return "";
  const auto under_proton = std::find_if(last.base(), words.end(), is_windows_program);
  return printable(without_folder(under_proton != words.end() ? *under_proton : *last.base()));
}

}  // namespace

// After an exec, only the name shows that a process has become another program.
bool ProcessProbe::has_changed(const ProcessEntry& entry, const Known& known, double now) const {
  if (known.seen == 0 || known.inode != entry.inode) return true;
  if (known.process.of_kernel) return false;
  const bool due = now < known.young_until || (entry.id + scans_) % scans_for_all_names == 0;
  return (due || may_be_launcher(known.process)) && read_short_name(entry.id) != known.process.short_name;
}

void ProcessProbe::scan() {
  ++scans_;
  const double now = clock_.seconds();
  for (const ProcessEntry& entry : list_processes()) {
    Known& known = known_[entry.id];
    if (has_changed(entry, known, now)) {
      known.changed = scans_;
      known.young_until = now + youth_seconds_;
    }
    // A game that has ended keeps its name until its parent reaps it, so a detected game is read again in every scan.
    if (known.was_sign || scans_ - known.changed <= scans_to_settle) known.process = read_process(entry.id);
    known.inode = entry.inode;
    known.seen = scans_;
  }
  std::erase_if(known_, [&](const auto& entry) { return entry.second.seen != scans_; });
}

std::vector<GameSign> ProcessProbe::read(const std::vector<std::string>& listed) {
  scan();
  std::set<std::string> wanted;
  for (const std::string& typed : listed) wanted.insert(comparable_name(typed));
  wanted.erase("");

  std::set<std::pair<GameSign::Kind, std::string>> found;
  const int64_t own_id = ::getpid();
  for (auto& [id, known] : known_) {
    const Process& process = known.process;
    known.was_sign = false;
    if (!process.running || id == own_id || process.is_trainer()) continue;
    const std::optional<std::string> game = steam_game(process);
    const bool is_listed = std::ranges::any_of(process.names, [&](const auto& name) { return wanted.contains(name); });
    if (game) found.emplace(GameSign::Kind::steam, *game);
    if (is_listed) found.emplace(GameSign::Kind::listed, process.program);
    known.was_sign = game || is_listed;
  }
  std::vector<GameSign> signs;
  signs.reserve(found.size());
  for (const auto& [kind, program] : found) signs.push_back({kind, program});
  return signs;
}

}  // namespace lullwork
