// Decides whether a device may work, how hard, and why not. It reads no clock and no sensor.
#pragma once

#include <set>

#include "core/base/clock.h"
#include "core/platform/pc_watcher.h"
#include "core/protocol/messages/project_messages.h"
#include "core/volunteer/policy/pause_reason.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

struct DiskSpace {
  // By all projects' files.
  int64_t used = 0;
  int64_t free = INT64_MAX;
};

// What a verdict passes on to the next, so that work does not flicker on and off. Times are Situation::uptime.
struct PolicyMemory {
  std::optional<double> game_seen;
  bool too_hot = false;
  // The GPU's free memory when no trainer of this device was last on it.
  std::optional<int64_t> free_gpu_bytes;
};

struct Situation {
  Preferences preferences;
  PcState pc;
  DeviceInfo device;
  // The pace that --pace asks for. Zero follows the intensity.
  double chosen_pace = 0;
  bool enabled = true;
  bool has_project = true;
  // The keys of the projects that the user has started by hand, and that this device may work for. They skip idleness
  // and the schedule, as "always" does, and no other project does so with them.
  std::set<PublicKey> started_projects;
  bool holds_unit = false;
  // Since any trainer on this device last ran. Until its load has died away, the card's whole load says nothing.
  double seconds_untrained = 1e9;
  int64_t bytes_this_month = 0;
  DiskSpace disk;
  double uptime = 0;
  int64_t unix_seconds = 0;
  LocalTime local;
  PolicyMemory memory;
};

struct Verdict {
  PauseReason hold = PauseReason::none;
  // Why it is held, or why it is slowed. Empty if it is neither.
  std::string sentence;
  // Also where an earlier reason hides it.
  bool game_running = false;
  double pace = 1;
  // The bytes of a GPU's memory that a trainer may take. Zero for the CPU, and where the free memory is unknown.
  int64_t memory_budget = 0;
  bool may_lease = false;
  // Finished results go out while the PC is merely in use, but not during a game.
  bool may_upload = false;
  // Even the small requests for news.
  bool may_use_network = false;
  PolicyMemory memory;
  // If there are any, the device works for these projects alone, and the others are held for the reason below.
  std::set<PublicKey> only_for;
  PauseReason others_hold = PauseReason::none;
  std::string others_sentence;

  bool may_train() const { return hold == PauseReason::none; }
  PauseReason hold_of(const PublicKey& project) const {
    return only_for.empty() || only_for.contains(project) ? hold : others_hold;
  }
  bool may_train_for(const PublicKey& project) const { return hold_of(project) == PauseReason::none; }
};

Verdict decide(const Situation& situation);

// Why a project's work cannot be taken on this device. Empty if it can. `own_bytes` are its files so far.
std::string misfit(const Costs& costs, const DeviceInfo& device, int64_t memory_budget, const Preferences& preferences,
                   const DiskSpace& disk, int64_t own_bytes);

// The budget, or without one the most that the card could ever spare. Zero for the CPU, or where neither is known.
int64_t spare_gpu_memory(const DeviceInfo& device, int64_t memory_budget);

// Tells the user that a GPU gives no temperature, and what follows from that. Empty for any other device.
std::string temperature_note(const DeviceInfo& device, const GpuReading& reading);

}  // namespace lullwork
