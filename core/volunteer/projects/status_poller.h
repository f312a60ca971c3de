// Asks each project how it is doing, and does the other slow chores that must never delay a look at the PC.
#pragma once

#include <thread>

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

class StatusPoller {
 public:
  StatusPoller(VolunteerContext& workshop, std::function<bool()> may_use_network);

 private:
  struct Source {
    std::weak_ptr<Membership> project;
    std::unique_ptr<ProjectClient> client;
    std::optional<Stopwatch> asked;
    // As they were when it was last asked.
    int64_t earned_tokens = 0;
    int64_t pending_units = 0;
    bool finished = false;
    std::string problem;
    Profile introduced;
  };

  void run(const std::stop_token& stop);
  double seconds_until_due(const Source& source, const Membership& project) const;
  void ask(Source& source, Membership& project, const std::stop_token& stop);

  VolunteerContext& workshop_;
  std::function<bool()> may_use_network_;
  std::map<PublicKey, Source> sources_;
  std::jthread thread_;
};

}  // namespace lullwork
