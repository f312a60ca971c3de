// A VolunteerView describes all that a volunteer is doing at one moment, as plain values. Its strings may come from a
// project, so they must be shown as plain text.
#pragma once

#include <memory>

#include "core/platform/pc_watcher.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/project_list.h"
#include "core/volunteer/history/finished_projects.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/policy/pause_reason.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

// The activities are ordered from the least busy to the most. A stuck device needs the user's attention.
enum class Activity : uint8_t { paused, stuck, connecting, waiting, measuring, downloading, uploading, training };

// These are the waits that the user should be able to tell from ordinary work at a glance.
enum class WaitCause : uint8_t { other, offline, owner_paused, seat };

struct UnitProgress {
  int64_t id = 0;
  int64_t round = 0;
  int64_t tokens = 0;
  // This is the fraction of the unit's steps that are done.
  double done = 0;
  std::optional<double> seconds_left;

  bool operator==(const UnitProgress&) const = default;
};

struct WorkStatus {
  Activity activity = Activity::paused;
  // The sentence tells the user what is happening and why.
  std::string sentence;
  // The key is empty if the status is not about any project.
  PublicKey project;
  // A suspended unit stays here until it is handed back.
  std::optional<UnitProgress> unit;
  // The speed is absent unless the device is training.
  std::optional<double> tokens_per_second;
  WaitCause wait_cause = WaitCause::other;
  // The device tries again at this Unix time. It is zero unless the device waits for long enough to count down.
  int64_t retry_time = 0;
  // This is the error behind the sentence, with its addresses and a library's own words. It is often empty.
  std::string details = {};

  bool operator==(const WorkStatus&) const = default;
};

struct DeviceView {
  DeviceInfo info;
  bool enabled = false;
  PauseReason pause_reason = PauseReason::none;
  // The CPU's reading is empty.
  GpuReading reading;
  WorkStatus work;
  // These sentences tell the user about a missing temperature, a fallback, or a faster package.
  std::vector<std::string> notes;
};

// A DonationView says what this PC's devices can do for a project that the volunteer donates to.
struct DonationView {
  // True if some device is switched on for the project, and the project fits it.
  bool has_device = false;
  // This is the reason of the device that is nearest to working for the project.
  PauseReason pause_reason = PauseReason::none;
  // The sentence says why the project has no device, or why its device is paused. It is empty if a device may work now.
  std::string sentence;
  // This is set while the user has started the project by hand, so that it trains even while the PC is in use.
  std::optional<int64_t> started_minutes_left;
};

struct ProjectView {
  JoinedProject joined;
  // These two are absent until the server has answered.
  std::optional<ProjectStatus> status;
  std::optional<Leaderboard> leaderboard;
  // This says why the last request for the status failed. It is empty if that request succeeded.
  std::string unreachable;
  // This says why work for the project has stopped until Volunteer::try_again(). It is empty if work has not stopped.
  std::string problem;
  // This says the same without a library's own words. It is empty if `problem` has none.
  std::string problem_summary;
  // These are the bytes of a PNG file. The pointer is null unless the project has an icon and a window shows it.
  std::shared_ptr<const std::string> icon;
  // The volunteer earned credit in these rounds, which are in order.
  std::vector<int64_t> own_rounds;
  int64_t earned_tokens = 0;
  int64_t disk_bytes = 0;
  // These units are being trained, or wait for their receipts.
  int64_t unsettled_units = 0;
  // These units have been delivered, and wait for the project's decision on their credit.
  int64_t pending_units = 0;
  // The standing comes from the latest credit report, and is absent before the first.
  std::optional<Standing> standing;
  DonationView donation;
};

// A KeptModelView describes this PC's copy of a project's model.
struct KeptModelView {
  PublicKey project;
  std::string name;
  int64_t round = 0;
  bool finished = false;
  int64_t disk_bytes = 0;
  bool has_first_weights = false;
  bool has_experts = false;
};

// A ListView is what this PC knows of the project list at one of the user's addresses.
struct ListView {
  std::string address;
  // This is the latest list that could be fetched, perhaps in an earlier run. It is null if there is none.
  std::shared_ptr<const ProjectList> list;
  bool is_loading = false;
  // This says why the last fetch failed. It is empty if that fetch succeeded.
  std::string problem;
};

struct VolunteerView {
  // This is false until the devices are known, which takes a moment after the start.
  bool ready = false;
  // These three describe the busiest device, or say why no device works.
  Activity activity = Activity::paused;
  PauseReason pause_reason = PauseReason::none;
  std::string sentence;
  // These three are those of that device's WorkStatus.
  WaitCause wait_cause = WaitCause::other;
  int64_t retry_time = 0;
  std::string details;
  // Unless the user touches the PC, it counts as idle from this Unix time on. It is zero if that is not known.
  int64_t idle_time = 0;
  bool user_is_away = false;
  // The GPUs come first, and the CPU last.
  std::vector<DeviceView> devices;
  // This says why no GPU can train, or why the one that could is off by default. It is empty if a GPU can train.
  std::string why_no_gpu;
  // The projects are in the order in which they were joined.
  std::vector<ProjectView> projects;
  Preferences preferences;
  // This says why the settings file could not be read after somebody changed it. The last good settings apply
  // meanwhile.
  std::string settings_problem;
  // This says what became of a history that was found damaged at the start.
  std::string history_problem;
  // True during a game, whatever the pause reason is.
  bool game_running = false;
  // This is PcState::idle_source.
  std::string idle_source;
  // This says whether other volunteers can download from this PC. It is empty while sharing is switched off.
  std::string sharing;
  int64_t bytes_this_month = 0;
  PublicKey identity;
  // The revision grows whenever the history or the statistics change.
  int64_t history_revision = 0;
  int64_t free_disk_bytes = 0;
  // The remaining members are filled in only for a window.
  std::vector<std::shared_ptr<const FinishedProject>> finished_projects;
  std::vector<KeptModelView> kept_models;
  std::vector<ListView> lists;
  // This is the version of a later release, once the user has let Lullwork look for one.
  std::string newer_version;
};

}  // namespace lullwork
