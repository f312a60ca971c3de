// A real server trains a project on Tiny Shakespeare with untrusted volunteers, and the cases then read its ledger.
#pragma once

#include "core/owner/admin/administration.h"
#include "core/owner/create/sized_settings.h"
#include "core/owner/project/project_folder.h"
#include "tests/support/volunteers/scripted_volunteer.h"

namespace lullwork {

struct Crowd {
  Overrides settings;
  // This many volunteers are processes of `lullwork donate`.
  int ordinary = 0;
  std::vector<VolunteerScript> others;
};

class TrainedProject {
 public:
  explicit TrainedProject(const Crowd& crowd);

  Path folder() const { return scratch_.path() / "project"; }
  // The loss is infinite if the model has diverged.
  double loss() const;
  int divergences() const { return divergences_; }
  // Returns one record for each scripted volunteer.
  const std::vector<WorkRecord>& records() const { return records_; }
  const std::vector<VolunteerRecord>& volunteers() const { return volunteers_; }
  const std::vector<AuditEntry>& log() const { return log_; }
  int64_t count_in_log(const std::string& event) const;
  std::vector<Lease> accepted_leases() const;

 private:
  ScratchFolder scratch_;
  int divergences_ = 0;
  std::vector<WorkRecord> records_;
  std::vector<VolunteerRecord> volunteers_;
  std::vector<AuditEntry> log_;
};

void cheat_case(const std::vector<VolunteerScript>& cheats);
void honest_case();
void tolerance_case();

}  // namespace lullwork
