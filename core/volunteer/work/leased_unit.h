// A LeasedUnit follows one unit from its lease to its receipt. It keeps the unit's history entry and files up to date.
#pragma once

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

class LeasedUnit {
 public:
  // Adds a new lease to the history.
  LeasedUnit(VolunteerContext& volunteer, Membership& project, const DeviceInfo& device,
             const std::string& signed_unit);
  // Takes over a unit that an earlier process left. The unit starts out suspended.
  LeasedUnit(VolunteerContext& volunteer, Membership& project, HistoryEntry entry);

  const Unit& unit() const { return unit_; }
  bool is_trained() const { return !entry_.result.empty(); }
  const std::string& signed_result() const { return entry_.result; }
  Path checkpoint() const { return project_.cache().checkpoint_of(unit_.id) / "state"; }
  UnitProgress progress() const { return {unit_.id, unit_.round, unit_.tokens, is_trained() ? 1 : done_}; }

  // A unit is suspended from the moment that work on it is interrupted, until that work makes progress again.
  std::optional<double> seconds_suspended() const;
  void suspend();
  void mark_active() { suspended_.reset(); }
  // Call this before work resumes, so that its progress counts lie above all earlier ones.
  void begin_resumption();
  int64_t first_progress_count() const;

  void record_training(double done, double seconds);
  // Signs and saves the result, which then survives a restart until the unit is settled.
  void keep_result(const Result& result);
  // Deletes the checkpoint and any result, so that the unit is computed again from its start.
  void start_over();
  // These two record how the unit has ended, and delete its files.
  void settle(const SignedReceipt& signed_receipt);
  void settle(UnitOutcome outcome, const std::string& reason);

 private:
  void save(HistoryEntry entry);
  void delete_files(const std::string& signed_result) const;

  VolunteerContext& volunteer_;
  Membership& project_;
  HistoryEntry entry_;
  Unit unit_;
  double done_ = 0;
  std::optional<Stopwatch> suspended_;
};

}  // namespace lullwork
