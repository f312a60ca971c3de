// A unit from its lease to its receipt, with its line in the history and its files.
#pragma once

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

class HeldUnit {
 public:
  // A new lease.
  HeldUnit(VolunteerContext& workshop, Membership& project, const DeviceInfo& device, const std::string& signed_unit);
  // One that an earlier process left.
  HeldUnit(VolunteerContext& workshop, Membership& project, HistoryEntry entry);

  const Unit& unit() const { return unit_; }
  bool is_trained() const { return !entry_.result.empty(); }
  const std::string& signed_result() const { return entry_.result; }
  Path checkpoint() const { return project_.cache().checkpoint_of(unit_.id) / "state"; }
  UnitProgress progress() const { return {unit_.id, unit_.round, unit_.tokens, is_trained() ? 1 : done_}; }

  // Since work on it was interrupted. Absent if it never was.
  std::optional<double> seconds_aside() const;
  void set_aside();
  // Work on it moves again.
  void pick_up() { aside_.reset(); }
  // Goes on after an interruption, with progress counts above all earlier ones.
  void begin_sitting();
  int64_t first_progress_count() const;

  void note_training(double done, double seconds);
  // From here on it survives a restart, until it is settled.
  void keep_result(const Result& result);
  // The unit is open again, to be computed from its start.
  void start_over();
  // Both delete its files.
  void settle(const SignedReceipt& signed_receipt);
  void settle(const char* outcome, const std::string& reason);

 private:
  void save(HistoryEntry entry);
  void delete_files(const std::string& signed_result) const;

  VolunteerContext& workshop_;
  Membership& project_;
  HistoryEntry entry_;
  Unit unit_;
  double done_ = 0;
  std::optional<Stopwatch> aside_;
};

}  // namespace lullwork
