// A real server trains a project on Tiny Shakespeare with untrusted volunteers, and the cases then read its ledger.
#pragma once

#include "core/owner/admin/administration.h"
#include "core/owner/project/project_folder.h"
#include "core/owner/create/sized_settings.h"
#include "tests/support/stranger.h"

namespace lullwork {

struct Crowd {
  Overrides settings;
  // This many volunteers are processes of `lullwork donate`.
  int ordinary = 0;
  std::vector<Conduct> others;
};

class TrainedProject {
 public:
  explicit TrainedProject(const Crowd& crowd);

  Path folder() const { return scratch_.path() / "project"; }
  // The loss is infinite if the model has diverged.
  double loss() const;
  int divergences() const { return divergences_; }
  // Returns one record for each scripted volunteer.
  const std::vector<Career>& careers() const { return careers_; }
  const std::vector<VolunteerRecord>& people() const { return people_; }
  const std::vector<AuditEntry>& log() const { return log_; }
  int64_t count_in_log(const std::string& event) const;
  std::vector<Lease> accepted_leases() const;

 private:
  ScratchFolder scratch_;
  int divergences_ = 0;
  std::vector<Career> careers_;
  std::vector<VolunteerRecord> people_;
  std::vector<AuditEntry> log_;
};

void cheat_case(const std::vector<Conduct>& cheats);
void honest_case();
void tolerance_case();

}  // namespace lullwork
