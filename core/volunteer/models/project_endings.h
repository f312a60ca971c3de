// When a project ends, the volunteer records its part in it and keeps a copy of its model, since the server may soon
// go. The copies are made on a thread of their own, because one may take long.
#pragma once

#include <set>
#include <thread>

#include "core/volunteer/volunteer_context.h"

namespace lullwork {

class ProjectEndings {
 public:
  ProjectEndings(VolunteerContext& volunteer, std::function<bool()> may_copy);

  // Call this after each request for the project's status, whether or not that was answered. A failure is only logged,
  // and the next call tries again.
  void follow(Membership& project);

 private:
  // Returns null if the volunteer had no part in the project.
  std::shared_ptr<const FinishedProject> update_record(const ProjectView& view);
  void run(const std::stop_token& stop);
  void copy_model(Membership& project, const std::stop_token& stop);

  VolunteerContext& volunteer_;
  std::function<bool()> may_copy_;
  // This guards `due_`, and each change of a record.
  std::mutex mutex_;
  std::set<PublicKey> due_;
  WakeSignal wake_;
  std::jthread thread_;
};

}  // namespace lullwork
