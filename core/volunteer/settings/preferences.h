// Everything that a volunteer can set, for the window and the command line alike.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>

#include "core/platform/devices.h"
#include "core/protocol/messages/people_messages.h"

namespace lullwork {

enum class Intensity : uint8_t { quiet, balanced, full };

// Each survives a restart.
enum class Pause : uint8_t { none, timed, until_resumed, after_unit };

// The hours of local time in which work is allowed, for each day from Monday.
using WeeklySchedule = std::array<std::bitset<24>, 7>;

WeeklySchedule every_hour();

constexpr int64_t timed_pause_seconds = 3600;

struct Preferences {
  Profile profile;

  Intensity intensity = Intensity::balanced;
  // Zero takes the intensity's own.
  int64_t ceiling_celsius = 0;
  // By DeviceInfo::key(). Without an entry, a discrete GPU is on, and an integrated GPU and the CPU are off.
  std::map<std::string, bool> devices;
  // Zero takes half the cores.
  int64_t cpu_threads = 0;

  // Skips idleness and the schedule, and nothing else.
  bool always = false;
  double idle_minutes = 3;
  WeeklySchedule schedule = every_hour();
  std::vector<std::string> yield_to;
  // Never taken for a game.
  std::vector<std::string> ignore;
  Pause pause = Pause::none;
  // Unix time, for a timed pause.
  int64_t paused_until = 0;

  // Zero is no limit, for these two.
  double upload_mbit_per_second = 0;
  double monthly_data_gb = 0;
  bool work_when_metered = false;
  // A URL. Empty follows the system, and "none" connects directly.
  std::string proxy;
  // Otherwise a pretrained model comes from the project's server, like everything else.
  bool download_from_hub = true;
  double disk_gb = 20;

  // Zero leaves the cost out.
  double price_per_kwh = 0;
  std::string currency;

  // The window's own. The theme is "system", "light" or "dark".
  bool welcomed = false;
  bool told_of_closing = false;
  bool notifications = true;
  std::string theme = "system";

  // These seldom need changing, so the window does not show them.
  double grace_seconds = 60;
  double calm_seconds = 15;
  double checkpoint_gb_per_hour = 1;

  bool uses(const DeviceInfo& device) const;
  // The share of the time in which a cool device computes.
  double pace() const;
  int64_t ceiling() const;
  void pause_for_an_hour(int64_t now);
  void forget_ended_pause(int64_t now);
  // What is left of an hour's pause, if one is running.
  std::optional<int64_t> seconds_paused(int64_t now) const;
  bool operator==(const Preferences&) const = default;
};

double pace_of(Intensity intensity);
int64_t ceiling_of(Intensity intensity);

}  // namespace lullwork
