// A Volunteer watches the PC, and trains for the joined projects on each device whenever it may. The window and the
// command line both run one.
#pragma once

#include <functional>
#include <memory>

#include "core/base/log.h"
#include "core/base/version.h"
#include "core/net/transport.h"
#include "core/runner/trainer.h"
#include "core/volunteer/cache/snapshot_computer.h"
#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// The command line can override the settings with these values for one run.
struct RunOverrides {
  // With "auto", the settings choose the devices. With "cpu", "cuda:N" or "vulkan:N", only that device is used.
  std::string device = "auto";
  // If true, "auto" uses the CPU for as long as no GPU can train. This is for a program that cannot ask its user.
  bool cpu_without_gpu = false;
  // For these two, zero follows the settings.
  int threads = 0;
  double pace = 0;
  bool always = false;
  // The owner waits for a rehearsal, so the volunteer pauses only for heat, and gives up on a device that is too slow.
  bool rehearsal = false;
  // The volunteer works only for this project. If the key is empty, it works for all.
  PublicKey only_project;

  bool names_device() const { return device != "auto"; }
  bool names_cpu() const { return device == "cpu"; }
  bool allows_project(const PublicKey& project) const { return only_project.empty() || only_project == project; }
};

// A volunteer meets the hardware and the network through these functions, which tests replace.
struct VolunteerEdges {
  std::function<std::unique_ptr<PcWatcher>()> watch_pc = watch_this_pc;
  std::function<std::vector<DeviceInfo>()> detect_devices = lullwork::detect_devices;
  std::function<TrainerOptions(TrainerOptions)> adapt_trainer = std::identity();
  std::function<TransportFactory(TransportFactory)> adapt_transports = std::identity();
  // This is empty on a real PC, which computes each snapshot itself, into memory that it has allocated ahead.
  SnapshotComputer compute_snapshot;
};

struct VolunteerOptions {
  // An empty path means this user's usual folder.
  Path home;
  RunOverrides overrides;
  // This gets every line that goes into the home's log file. Any thread may call it.
  Log log = log_nowhere;
  // The volunteer's own threads call this when the view may have changed. It must not block.
  std::function<void()> on_change = [] {};
  VolunteerEdges edges;
  // A device runs its self-test again after this many seconds of work.
  double self_test_seconds = 4 * 3600;
  // This is the first wait after a trainer has run short of memory. Later waits double.
  double memory_wait_seconds = 10;
  // A window's volunteer also fetches icons and project lists, and keeps finished projects' records and models.
  bool has_window = false;
  std::string version_file = version_file_address();
};

// The values are ordered from the fewest fetches to the most.
enum class ListRefresh : uint8_t {
  // This fetches the lists that the user has asked for before, unless they are fresh.
  known,
  stale,
  all
};

struct ModelRequest {
  bool with_first_weights = false;
  // If this is set, the user has not asked for the model, and it may take at most this many bytes.
  std::optional<int64_t> unasked_bytes;
  std::function<void(int64_t done, int64_t total)> on_bytes = [](int64_t, int64_t) {};
  std::stop_token stop;
};

struct ProjectPreview {
  ProjectStatus status;
  // These are the bytes of a PNG file, or none.
  std::string icon;
};

// Any thread may use a Volunteer. Only view(), set_watched(), set_hosting(), refresh_lists(), work_now() and
// work_now_for() are sure not to wait for the disk or the network.
class Volunteer {
 public:
  // Locks the home folder, and starts working at once.
  explicit Volunteer(VolunteerOptions options);
  // Ends the trainers, and then hands their units back. A unit with a checkpoint is kept for the next start.
  ~Volunteer();
  Volunteer(const Volunteer&) = delete;
  Volunteer& operator=(const Volunteer&) = delete;

  VolunteerView view() const;

  // Saves the change and applies it. SettingsFile::change() describes the errors.
  void change_preferences(const std::function<void(Preferences&)>& change);
  // For the next hour, this one project trains as if "always" were set. That is not saved.
  void work_now_for(const PublicKey& project, bool wanted);
  // Does the same for each project that is donated to at present, but not for those that are joined later.
  void work_now(bool wanted);
  // While no GPU can train, the CPU works for this one project although it is switched off. That is not saved, and an
  // empty key ends it.
  void lend_cpu_to(const PublicKey& project);
  // While somebody is looking at the view, the projects' status is polled more often.
  void set_watched(bool watched);

  // The PC stays awake while it hosts a project, unless it runs on its battery.
  void set_hosting(bool hosting);
  // The lists arrive in the view.
  void refresh_lists(ListRefresh which);

  // Asks a project about itself without joining it. Throws NotAdmitted if the invite would not admit this volunteer.
  ProjectPreview preview(const Invite& invite, const std::stop_token& stop = {});
  // Joining needs no network. Joining again changes only the address, the invite's secret and `donating`.
  void join(const Invite& invite, bool donating = true, const std::string& name = "");
  void join_practice(const Invite& invite, bool donating, const std::string& name);
  // A project that is not donated to is only watched. The share is from 1 to 100.
  void set_share(const PublicKey& project, bool donating, int64_t share);
  // Hands the project's units back and deletes its files. Its units stay in the history, and so do its record and the
  // copy of its model, unless it is the practice project.
  void leave(const PublicKey& project);
  // Brings this PC's copy of a joined project's model up to date. If that fails, an earlier copy stays as it was.
  void update_model(const PublicKey& project, const ModelRequest& request);
  void delete_model(const PublicKey& project);
  // Clears the project's problems, so that the devices work for it again.
  void try_again(const PublicKey& project);
  // Updates the pending units now, which otherwise happens every few minutes. A failure is only logged.
  void fetch_credit_report(const PublicKey& project, const std::stop_token& stop);
  // Returns "" unless the project's owner does not let this volunteer work.
  std::string why_not_admitted(const PublicKey& project) const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lullwork
