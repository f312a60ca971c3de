// All that a volunteer is doing at one moment, as plain values. Every text in it is to be shown as plain text.
#pragma once

#include "core/platform/pc_watcher.h"
#include "core/protocol/messages/project_messages.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/policy/pause_reason.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

// From the least busy to the most.
enum class Activity : uint8_t { held, stuck, connecting, waiting, measuring, downloading, uploading, training };

struct UnitProgress {
  int64_t id = 0;
  int64_t round = 0;
  int64_t tokens = 0;
  // The share of its steps.
  double done = 0;
  std::optional<double> seconds_left;

  bool operator==(const UnitProgress&) const = default;
};

struct WorkStatus {
  Activity activity = Activity::held;
  // What is happening and why, in one sentence.
  std::string sentence;
  // The key of the project at hand, if any.
  PublicKey project;
  // It stays while the unit is set aside, until it is handed back.
  std::optional<UnitProgress> unit;
  // Absent unless it trains.
  std::optional<double> tokens_per_second;

  bool operator==(const WorkStatus&) const = default;
};

struct DeviceView {
  DeviceInfo info;
  bool enabled = false;
  PauseReason hold = PauseReason::none;
  // Empty for the CPU.
  GpuReading reading;
  WorkStatus work;
  // Sentences that the user should read: a missing temperature, a fallback, or a faster package.
  std::vector<std::string> notes;
};

// What this PC's devices can do for a project that it donates to.
struct DonationView {
  // Whether any device is switched on for the project, and fits it.
  bool has_device = false;
  // Of the device that is nearest to working for it.
  PauseReason hold = PauseReason::none;
  // Why it has no device, or why that is held. Empty if a device may work for it now.
  std::string sentence;
  // Set while the user has started it by hand, so that it trains even while the PC is in use.
  std::optional<int64_t> started_minutes_left;
};

struct ProjectView {
  JoinedProject joined;
  // Absent until the server has answered.
  std::optional<ProjectStatus> status;
  std::optional<Leaderboard> leaderboard;
  // Why the server's last answer did not come. Empty if it did.
  std::string unreachable;
  // Why work on it has stopped until Volunteer::try_again(). Empty if it has not.
  std::string problem;
  // In which this volunteer earned credit, in order.
  std::vector<int64_t> own_rounds;
  int64_t earned_tokens = 0;
  int64_t disk_bytes = 0;
  // Being trained, or waiting for a receipt.
  int64_t unsettled_units = 0;
  // Sent, and waiting for the project's verdict.
  int64_t pending_units = 0;
  // As the project last gave it beside its verdicts. Empty before then.
  std::string standing;
  DonationView donation;
};

struct VolunteerView {
  // False until the devices are known, which takes a moment after the start.
  bool ready = false;
  // Those of the busiest device, or the reason why none works.
  Activity activity = Activity::held;
  PauseReason hold = PauseReason::none;
  std::string sentence;
  // The GPUs, then the CPU.
  std::vector<DeviceView> devices;
  // Why no GPU can train, or why the one that could is off by default. Empty if one can.
  std::string why_no_gpu;
  // In the order joined.
  std::vector<ProjectView> projects;
  Preferences preferences;
  // Why the settings file could not be read again after somebody changed it. The last good settings hold meanwhile.
  std::string settings_problem;
  // What became of a history that was damaged at the start.
  std::string history_problem;
  // Whatever the hold is.
  bool game_running = false;
  // See PcState.
  std::string idle_source;
  int64_t bytes_this_month = 0;
  // The volunteer's public key.
  PublicKey identity;
  // Grows whenever the history or the statistics change.
  int64_t history_revision = 0;
};

}  // namespace lullwork
