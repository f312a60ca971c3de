#include "core/volunteer/settings/preferences.h"

#include "core/base/version.h"

namespace lullwork {
namespace {

struct Effort {
  double pace;
  int64_t ceiling_celsius;
};

// The efforts are in the order of Intensity.
constexpr std::array<Effort, 3> efforts = {{{0.4, 70}, {0.75, 78}, {1, 85}}};

}  // namespace

WeeklySchedule every_hour() {
  WeeklySchedule schedule;
  for (std::bitset<24>& day : schedule) day.set();
  return schedule;
}

std::vector<std::string> default_project_lists() {
  if (built_in_project_list().empty()) return {};
  return {built_in_project_list()};
}

double pace_of(Intensity intensity) { return efforts.at(static_cast<size_t>(intensity)).pace; }

int64_t ceiling_of(Intensity intensity) { return efforts.at(static_cast<size_t>(intensity)).ceiling_celsius; }

bool Preferences::uses(const DeviceInfo& device) const {
  // A software driver is used only when --device names it.
  if (device.is(CardKind::software)) return false;
  if (const auto choice = devices.find(device.key()); choice != devices.end()) return choice->second;
  // The choice may have been made while another of the card's drivers gave it its UUID.
  for (const DeviceBackend& backend : device.backends) {
    if (const auto choice = devices.find(backend.key); choice != devices.end()) return choice->second;
  }
  return device.is(CardKind::discrete);
}

double Preferences::pace() const { return pace_of(intensity); }

int64_t Preferences::ceiling() const { return ceiling_celsius > 0 ? ceiling_celsius : ceiling_of(intensity); }

std::optional<int64_t> Preferences::seconds_paused(int64_t now) const {
  // An end that lies much further off than the pause is long shows only that the clock was wrong.
  const int64_t left = paused_until - now;
  if (pause != Pause::timed || left <= 0 || left > 2 * timed_pause_seconds) return std::nullopt;
  return left;
}

void Preferences::forget_ended_pause(int64_t now) {
  if (pause == Pause::timed && !seconds_paused(now)) pause = Pause::none;
}

void Preferences::pause_for_an_hour(int64_t now) {
  pause = Pause::timed;
  paused_until = now + timed_pause_seconds;
}

}  // namespace lullwork
