// A volunteer at work: it watches the PC, and trains for the joined projects on each device when it may.
// The window and the command line both run this.
#pragma once

#include <functional>
#include <memory>

#include "core/base/log.h"
#include "core/net/transport.h"
#include "core/runner/trainer.h"
#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// What the command line can lay over the settings for one run.
struct RunOverrides {
  // "auto" follows the settings. "cpu", "cuda:N" or "vulkan:N" uses that device alone.
  std::string device = "auto";
  // For a program that cannot ask: with "auto", the CPU works for as long as no GPU can.
  bool cpu_without_gpu = false;
  // Zero follows the settings, for these two.
  int threads = 0;
  double pace = 0;
  bool always = false;
  // The owner waits for it, so it yields to heat alone, and gives up on a device that is too slow.
  bool rehearsal = false;
  // The key of the one project to work for. Empty works for all.
  PublicKey only_project;
};

// The edges at which a volunteer meets hardware and the network.
struct VolunteerEdges {
  std::function<std::unique_ptr<PcWatcher>()> watch_pc = watch_this_pc;
  std::function<std::vector<DeviceInfo>()> detect_devices = lullwork::detect_devices;
  std::function<TrainerOptions(TrainerOptions)> adapt_trainer = std::identity();
  std::function<TransportFactory(TransportFactory)> adapt_transports = std::identity();
};

struct VolunteerOptions {
  // Empty is this user's usual folder.
  Path home;
  RunOverrides overrides;
  // Gets what goes into the home's log too. Any thread may call it.
  Log log = log_nowhere;
  // Called on the volunteer's own threads when the view may have changed. It must not wait.
  std::function<void()> on_change = [] {};
  VolunteerEdges edges;
  // Of a device's work, after which it is tested again.
  double self_test_seconds = 4 * 3600;
  // The first wait after a trainer has run short of memory. Later waits double.
  double memory_wait_seconds = 10;
};

// Any thread may call it. Only view(), set_watched() and work_now...() never wait for the disk or the network.
class Volunteer {
 public:
  // Takes the home's lock and starts at once.
  explicit Volunteer(VolunteerOptions options);
  // Ends the trainers, then hands their units back. A unit with a checkpoint is kept for the next start.
  ~Volunteer();
  Volunteer(const Volunteer&) = delete;
  Volunteer& operator=(const Volunteer&) = delete;

  VolunteerView view() const;

  // Obeys the change. See SettingsFile::change() for its errors.
  void change_preferences(const std::function<void(Preferences&)>& change);
  // For the next hour, this one project trains as if "always" were set. It is not saved.
  void work_now_for(const PublicKey& project, bool wanted);
  // Likewise for each project that gets a donation at present, and so for none that is joined later.
  void work_now(bool wanted);
  // While no GPU can train, the CPU works for this one project although it is switched off. It is not saved.
  void lend_cpu_to(const PublicKey& project);
  // While somebody looks, projects are asked for news more often.
  void set_watched(bool watched);

  // Asks a project about itself without joining it.
  ProjectStatus preview(const Invite& invite, const std::stop_token& stop = {});
  // Needs no network. Joining again changes only the address, the invite's secret and whether it donates.
  void join(const Invite& invite, bool donating = true, const std::string& name = "");
  // A project that gets no donation is only watched. The share is from 1 to 100.
  void set_share(const PublicKey& project, bool donating, int64_t share);
  // Hands its units back and deletes its files. Its history stays.
  void leave(const PublicKey& project);
  void try_again(const PublicKey& project);
  // It happens by itself every few minutes. This waits for the network, and only logs a failure.
  void fetch_verdicts(const PublicKey& project, const std::stop_token& stop);
  // Empty unless the project's owner does not let this volunteer work.
  std::string why_turned_away(const PublicKey& project) const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lullwork
