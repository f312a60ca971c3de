// Preferences holds everything that a volunteer can set. The window and the command line share it.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>

#include "core/base/enum_names.h"
#include "core/platform/devices.h"
#include "core/protocol/messages/volunteer_messages.h"

namespace lullwork {

enum class Intensity : uint8_t { quiet, balanced, full };
constexpr auto enum_names(Intensity /*tag*/) { return std::array{"quiet", "balanced", "full"}; }

// Every kind of pause survives a restart.
enum class Pause : uint8_t { none, timed, until_resumed, after_unit };
constexpr auto enum_names(Pause /*tag*/) { return std::array{"none", "hour", "until_resumed", "after_unit"}; }

enum class Theme : uint8_t { system, light, dark };
constexpr auto enum_names(Theme /*tag*/) { return std::array{"system", "light", "dark"}; }

// A schedule has one entry for each day from Monday, with a bit for each hour of local time in which work is allowed.
using WeeklySchedule = std::array<std::bitset<24>, 7>;

WeeklySchedule every_hour();
// Returns the list that came with the build, if there is one.
std::vector<std::string> default_project_lists();

constexpr int64_t timed_pause_seconds = 3600;
constexpr size_t max_project_lists = 10;

// volunteer_settings.cpp has each member's limits and help.
struct Preferences {
  Profile profile;

  Intensity intensity = Intensity::balanced;
  // Zero stands for the intensity's own temperature limit.
  int64_t ceiling_celsius = 0;
  // The keys are DeviceInfo::key(). Without an entry, a discrete GPU is on, and an integrated GPU and the CPU are off.
  std::map<std::string, bool> devices;
  // Zero stands for half the cores.
  int64_t cpu_threads = 0;
  // For these two, zero means no limit. The percentage is of the card's own power limit.
  double gpu_memory_gb = 0;
  int64_t power_percent = 0;

  // If true, training waits neither for an idle PC nor for the schedule. All other reasons to pause still apply.
  bool always = false;
  double idle_minutes = 3;
  WeeklySchedule schedule = every_hour();
  // The programs in the first list always count as games, and those in the second never do.
  std::vector<std::string> yield_to;
  std::vector<std::string> ignore;
  Pause pause = Pause::none;
  // A timed pause ends at this Unix time.
  int64_t paused_until = 0;

  // For these three, zero means no limit.
  double upload_mbit_per_second = 0;
  double download_mbit_per_second = 0;
  double monthly_data_gb = 0;
  bool work_when_metered = false;
  // This is the proxy's URL. An empty value follows the system, and "none" connects directly.
  std::string proxy;
  // If false, a pretrained model comes from the project's server, like everything else.
  bool download_from_hub = true;
  // Both are off by default, because peers see each other's addresses. A PC that shares also downloads from peers.
  bool download_from_peers = false;
  bool share_with_peers = false;
  // Zero stands for any free port.
  int64_t share_port = 7356;
  double disk_gb = 20;

  // With zero, the statistics leave the cost out.
  double price_per_kwh = 0;
  std::string currency;

  // Only the window uses these seven.
  bool welcomed = false;
  bool told_of_closing = false;
  bool notifications = true;
  Theme theme = Theme::system;
  std::vector<std::string> project_lists = default_project_lists();
  bool help_whatever_fits = false;
  bool check_for_updates = false;

  // These three seldom need changing, so the window does not show them.
  double grace_seconds = 60;
  double calm_seconds = 15;
  double checkpoint_gb_per_hour = 1;

  bool uses(const DeviceInfo& device) const;
  bool uses_peers() const { return download_from_peers || share_with_peers; }
  // Returns the fraction of the time in which a cool device computes.
  double pace() const;
  // Returns the temperature in °C at which a GPU pauses.
  int64_t ceiling() const;
  void pause_for_an_hour(int64_t now);
  void forget_ended_pause(int64_t now);
  // Returns the seconds that are left of an hour's pause, if one is running.
  std::optional<int64_t> seconds_paused(int64_t now) const;
  bool operator==(const Preferences&) const = default;
};

double pace_of(Intensity intensity);
int64_t ceiling_of(Intensity intensity);

}  // namespace lullwork
