// One device's dealings with one project: asking for a unit, training it, and sending it in.
#pragma once

#include <list>

#include "core/storage/stored_job.h"
#include "core/volunteer/work/bounds.h"
#include "core/volunteer/work/heartbeat.h"
#include "core/volunteer/work/held_unit.h"
#include "core/volunteer/policy/memory_shortage.h"
#include "core/volunteer/policy/policy.h"
#include "core/volunteer/work/trainer_slot.h"

namespace lullwork {

// Each token stops when the verdict no longer allows it.
struct Permit {
  Verdict verdict;
  DiskSpace disk;
  std::stop_token training;
  std::stop_token uploading;
};

// What a seat needs from its device.
struct DeviceContext {
  VolunteerContext& workshop;
  DeviceInfo device;
  TrainerSlot trainer;
  std::function<double()> current_pace;
  std::function<void(const WorkStatus&)> show;
};

// An input of a unit lost its hash while the unit was computed.
class DamagedInput : public Error {
 public:
  using Error::Error;
};

// For the device's own thread. Failures never leave it: it waits and tries again, or gives the project a problem.
class ProjectSession {
 public:
  ProjectSession(DeviceContext& bench, SharedMembership project);

  Membership& project() const { return *project_; }
  bool is_wanted() const { return workshop_.is_wanted(*project_, bench_.device); }
  bool has_open_unit() const;
  bool is_spare() const { return units_.empty() && !is_wanted(); }
  // A unit that met a brief error would lose its lease if another project took the device for ten minutes.
  bool keeps_the_turn() const;
  // When it can do more without any change from outside.
  double seconds_until_due() const;
  // Why it does nothing at present.
  WorkStatus idle_status(const Permit& permit) const;

  bool can_deliver() const;
  void deliver(const Permit& permit);
  bool can_work(const Permit& permit) const;
  // Takes one unit as far as its result. With other projects to try, it does not wait long for one.
  // Returns the seconds for which it had the device.
  double work(const Permit& permit, bool has_rivals);

  void free_memory();
  // Hands back a unit that has lain aside too long or is no longer wanted, and clears up after a finished project.
  void tidy();
  // Keeps only a unit that a checkpoint makes worth resuming.
  void leave();

 private:
  void attempt(const Permit& permit, const std::stop_token& permission, const std::function<void()>& action);
  void wait_for_network(const std::string& cause);
  double seconds_of_pause_left() const;
  void note_failure(const std::string& cause);
  void note_interruption(const std::string& cause);
  void note_divergence(const std::string& cause);
  void note_error(const std::string& cause);
  void note_shortage(const Permit& permit, const std::string& cause);
  void note_finished_work();
  void give_up(const std::string& problem);
  void note_refusal(const NotAdmitted& refusal);
  void seek_unit(const Permit& permit, bool has_rivals);
  void pause_for(double seconds, Activity activity, const std::string& sentence);
  void show(Activity activity, const std::string& sentence);
  WorkStatus status(Activity activity, const std::string& sentence) const;
  std::string name() const;
  double grace_seconds(const HeldUnit& held) const;
  std::string why_unfit(const Permit& permit) const;
  std::string unmet(const Needs& needs, const Permit& permit) const;

  void connect();
  void note_manifest(const Manifest& manifest);
  void ask_for_unit(const Permit& permit, bool has_rivals);
  void keep_if_it_fits(const Permit& permit);
  void wait_for_work(const Assignment& assignment, bool has_rivals, double asked_seconds);
  bool resume_unit();
  using TransferCallback = std::function<void(int64_t in_place, int64_t bytes)>;
  Fetching fetching_with(ProjectClient& client, const std::stop_token& stop, const TransferCallback& on_bytes) const;
  void fetch_inputs(const Unit& unit, Heartbeat& heartbeat);
  // The thread must end before the seat does anything but train.
  std::jthread fetch_ahead(const Unit& unit, const Permit& permit);
  void train(HeldUnit& held, const Permit& permit);
  StoredOutput compute(HeldUnit& held, const Permit& permit, Heartbeat& heartbeat);
  void send(HeldUnit& held);
  void compute_again(const std::string& cause);
  void hand_back(const char* outcome, const std::string& reason);
  // The same, and the project's owner is told the reason.
  void hand_back_failed(const char* outcome, const std::string& reason, bool not_finite = false);
  void release(const std::string& failure = "", bool not_finite = false);

  // In seat_crew.cpp.
  bool must_follow(const Permit& permit, bool has_rivals);
  void help(const Permit& permit);
  void train_part(const GpuGroup::Claim& claim, const Permit& permit, const ProgressCallback& on_progress);
  // Nothing, if the unit is not one to share.
  std::optional<StoredOutput> train_with_crew(const Unit& unit, const Permit& permit,
                                              const ProgressCallback& on_progress);

  DeviceContext& bench_;
  VolunteerContext& workshop_;
  SharedMembership project_;
  // What the server calls this device.
  std::string device_name_;
  ProjectClient client_;
  std::stop_token stop_;

  // Of the latest unit, or else of the manifest. Absent until the server has answered.
  std::optional<Needs> needs_;
  Manifest manifest_;
  Profile introduced_;
  // At full pace. Zero until it is measured.
  double speed_ = 0;
  // Trained ones first. Only the last can be open.
  std::list<HeldUnit> units_;
  std::shared_ptr<const UnitInputs> inputs_;
  // Keeps the next unit's shards on disk, and the room for its weights in memory.
  std::vector<std::shared_ptr<const void>> fetched_ahead_;
  // The server may have given a unit whose answer was cut off.
  bool asking_ = false;

  Stopwatch paused_;
  double pause_seconds_ = 0;
  bool paused_as_dormant_ = false;
  WorkStatus paused_status_;
  // These four count from the last work that was finished.
  int failures_ = 0;
  int interruptions_ = 0;
  int divergences_ = 0;
  MemoryShortage shortage_;
  Stopwatch age_;
  int network_failures_ = 0;
  int empty_answers_ = 0;
};

}  // namespace lullwork
