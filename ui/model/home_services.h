// HomeServices owns all that runs in a home while the app is open: the volunteer, its history and the practice project.
// The constructor, the destructor and each call may block.
#pragma once

#include "core/owner/demo/practice_project.h"
#include "core/volunteer/home.h"
#include "core/volunteer/volunteer.h"

namespace lullwork {

class HomeServices {
 public:
  explicit HomeServices(const VolunteerOptions& options);

  Volunteer& volunteer() { return volunteer_; }
  const Home& home() const { return home_; }
  const History& history() const { return history_; }

  // Only one thread at a time may call these three functions. The first two return the practice project's key, which is
  // empty if there is no such project.
  PublicKey resume_practice();
  PublicKey start_practice(const std::string& name);
  void leave(const PublicKey& project);

 private:
  void delete_practice();

  Home home_;
  // The practice project outlives the volunteer, which hands its units back to it.
  std::unique_ptr<PracticeProject> practice_;
  Volunteer volunteer_;
  History history_;
};

}  // namespace lullwork
