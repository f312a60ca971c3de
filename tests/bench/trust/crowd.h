// A project on Tiny Shakespeare that a real server serves to a crowd of strangers, and its books afterwards.
#pragma once

#include "core/owner/admin/administration.h"
#include "core/owner/project/project_folder.h"
#include "core/owner/create/sized_settings.h"
#include "tests/support/stranger.h"

namespace lullwork {

struct Crowd {
  Overrides settings;
  // Processes of lullwork donate.
  int ordinary = 0;
  std::vector<Conduct> others;
};

class TrainedProject {
 public:
  explicit TrainedProject(const Crowd& crowd);

  Path folder() const { return scratch_.path() / "project"; }
  // Infinite if the model has diverged.
  double loss() const;
  int divergences() const { return divergences_; }
  // Of the others.
  const std::vector<Career>& careers() const { return careers_; }
  const std::vector<Person>& people() const { return people_; }
  const std::vector<AuditEntry>& log() const { return log_; }
  int64_t count_in_log(const std::string& event) const;
  std::vector<Lease> accepted_leases() const;

 private:
  ScratchFolder scratch_;
  int divergences_ = 0;
  std::vector<Career> careers_;
  std::vector<Person> people_;
  std::vector<AuditEntry> log_;
};

void cheat_case(const std::vector<Conduct>& cheats);
void honest_case();
void tolerance_case();

}  // namespace lullwork
