// The policy decides whether a device may train, how hard, and if not, why not. It reads no clock and no sensor.
#pragma once

#include <set>

#include "core/base/clock.h"
#include "core/platform/pc_watcher.h"
#include "core/protocol/messages/project_messages.h"
#include "core/volunteer/policy/pause_reason.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

struct DiskSpace {
  // All projects' files together take this many bytes.
  int64_t used = 0;
  int64_t free = INT64_MAX;
};

// Each decision passes this state on to the next, so that training does not flicker on and off.
struct PolicyState {
  // This is the uptime at which a game was last seen.
  std::optional<double> game_seen;
  bool too_hot = false;
  // This was the GPU's free memory when the device last had no trainer.
  std::optional<int64_t> free_gpu_bytes;
  // This pace keeps the card at the user's power limit. It is zero while there is no such limit.
  double power_pace = 0;
  // This is the uptime of the last decision.
  double decided_at = 0;
};

struct PolicyInput {
  Preferences preferences;
  PcState pc;
  DeviceInfo device;
  // This is the pace that --pace asks for. With zero, the pace follows the intensity.
  double chosen_pace = 0;
  bool enabled = true;
  bool has_project = true;
  // The user has started these projects by hand, and this device may work for them. As with "always", they wait neither
  // for an idle PC nor for the schedule. The other projects still do.
  std::set<PublicKey> started_projects;
  bool holds_unit = false;
  bool is_training = false;
  bool is_chatting = false;
  // This is the time since the device last had a trainer. The card's total load means nothing until that trainer's load
  // has died away.
  double seconds_untrained = 1e9;
  int64_t bytes_this_month = 0;
  DiskSpace disk;
  // The volunteer has been running for this many seconds.
  double uptime = 0;
  int64_t unix_seconds = 0;
  LocalTime local;
  PolicyState state;
};

struct PolicyDecision {
  PauseReason pause_reason = PauseReason::none;
  // The sentence says why the device is paused or slowed. It is empty if the device is neither.
  std::string sentence;
  // True during a game, even if an earlier reason to pause is the one that is shown.
  bool game_running = false;
  double pace = 1;
  // A trainer may take this many bytes of the GPU's memory. It is zero for the CPU, and if the free memory is unknown.
  int64_t memory_budget = 0;
  bool may_lease = false;
  // Finished results are uploaded while the PC is merely in use, but not during a game.
  bool may_upload = false;
  // If this is false, not even the projects' status is polled.
  bool may_use_network = false;
  PolicyState state;
  // If this set is not empty, the device trains only for these projects. The others are paused for the reason below.
  std::set<PublicKey> only_for;
  PauseReason others_pause_reason = PauseReason::none;
  std::string others_sentence;

  bool may_train() const { return pause_reason == PauseReason::none; }
  PauseReason pause_reason_of(const PublicKey& project) const {
    return only_for.empty() || only_for.contains(project) ? pause_reason : others_pause_reason;
  }
  bool may_train_for(const PublicKey& project) const { return pause_reason_of(project) == PauseReason::none; }
};

PolicyDecision decide(const PolicyInput& input);

// Returns "" if the project fits the device and the disk. The project's files take `own_bytes` so far.
std::string why_project_does_not_fit(const Costs& costs, const DeviceInfo& device, int64_t memory_budget,
                                     const Preferences& preferences, const DiskSpace& disk, int64_t own_bytes);

// Returns the budget, or without one the most that the card could ever spare. Returns zero for the CPU, and if neither
// is known.
int64_t spare_gpu_memory(const DeviceInfo& device, int64_t memory_budget);

// Tells the user that a GPU reports no temperature, and what follows from that. Returns "" for any other device.
std::string temperature_note(const DeviceInfo& device, const GpuReading& reading);

}  // namespace lullwork
