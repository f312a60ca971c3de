// All that runs in a home while the app is open. Making it, ending it and each of its calls may wait.
#pragma once

#include "core/owner/demo/practice_project.h"
#include "core/volunteer/home.h"
#include "core/volunteer/volunteer.h"

namespace lullwork {

class OpenHome {
 public:
  explicit OpenHome(const VolunteerOptions& options);

  Volunteer& volunteer() { return volunteer_; }
  const Home& home() const { return home_; }
  const History& history() const { return history_; }

  // These three are for one thread at a time. The first two return the practice project's key, or nothing.
  std::string resume_practice();
  std::string start_practice(const std::string& name);
  void leave(const PublicKey& project);

 private:
  void delete_practice();

  Home home_;
  // It outlives the volunteer, which hands its units back to it.
  std::unique_ptr<PracticeProject> practice_;
  Volunteer volunteer_;
  History history_;
};

}  // namespace lullwork
