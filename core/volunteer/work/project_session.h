// A ProjectSession is one device's work for one project: leasing a unit, training it, and delivering the result. It
// decides which step comes next, and leaves each step to a class in session/.
#pragma once

#include <cstdint>
#include <functional>

#include "core/volunteer/work/session/result_sender.h"
#include "core/volunteer/work/session/unit_runner.h"

namespace lullwork {

// Only the device's own thread may use a session. When a step fails, the session waits and tries again, or records a
// problem in the project's Membership. It throws only if that recovery fails too.
class ProjectSession {
 public:
  ProjectSession(DeviceContext& device, SharedMembership project) : context_(device, std::move(project)) {}
  ProjectSession(const ProjectSession&) = delete;
  ProjectSession& operator=(const ProjectSession&) = delete;

  Membership& project() const { return *context_.project; }
  bool is_wanted() const { return context_.volunteer.is_wanted(project(), context_.device.info); }
  bool is_unneeded() const { return units_.empty() && !is_wanted(); }
  bool has_open_unit() const { return units_.has_open_unit(); }
  // Returns true while no other project should get the device. A unit that met a brief error would lose its lease if
  // another project took the device for ten minutes.
  bool keeps_device() const;
  // Returns how soon the session can do more without any change from outside.
  double seconds_until_due() const;
  // Says why the session is doing nothing at present.
  WorkStatus idle_status(const Permit& permit) const;

  bool can_deliver() const;
  void deliver(const Permit& permit);
  bool can_work(const Permit& permit) const;
  // Takes the next step, which may go as far as one unit's result, and returns the seconds that were spent on a unit.
  // If the device has other projects, the session does not wait long for a lease.
  double work(const Permit& permit, bool has_other_projects);

  void free_memory() { fetcher_.free_memory(); }
  // Hands back a unit that has been suspended for too long or is no longer wanted. It also deletes the files of a
  // finished project.
  void clean_up();
  // Hands back the open unit, unless the project is still joined and a checkpoint makes the unit worth resuming.
  void leave();

 private:
  enum class State : uint8_t {
    // A result waits to be delivered. Asking for another unit now would give up that result's lease.
    has_result,
    // The project's manifest has not been fetched yet.
    disconnected,
    needs_unit,
    // A unit is leased, and its training was interrupted.
    has_open_unit
  };

  State state() const;
  bool is_ready() const;
  double grace_seconds(const LeasedUnit& leased) const;
  std::string why_unfit(const Permit& permit) const;
  // Returns true if there is a unit to train now.
  bool prepare_unit(const Permit& permit, bool has_other_projects);
  void seek_unit(const Permit& permit, bool has_other_projects);
  void attempt(const Permit& permit, const std::stop_token& permission, const std::function<void()>& action);
  void hand_back_unfinished();

  SessionContext context_;
  SpeedEstimate speed_;
  UnitQueue units_{context_};
  SessionStatus status_{context_, units_};
  WorkRequester requester_{context_, units_, status_, speed_};
  InputFetcher fetcher_{context_, status_};
  GroupRunner group_{context_, status_, fetcher_, speed_};
  UnitRunner runner_{context_, status_, fetcher_, group_, speed_};
  FailureHandler failures_{context_, units_, status_, requester_, fetcher_, speed_};
  ResultSender sender_{context_, units_, status_, failures_};
};

}  // namespace lullwork
