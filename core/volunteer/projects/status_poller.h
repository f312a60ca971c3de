// The StatusPoller asks each project for its status. It also does the other slow chores that must never delay the
// supervisor.
#pragma once

#include <thread>

#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/volunteer_context.h"

namespace lullwork {

class StatusPoller {
 public:
  // `after_asking` is called whether or not the project has answered.
  StatusPoller(VolunteerContext& volunteer, std::function<bool()> may_use_network,
               std::function<void(Membership&)> after_asking);

 private:
  struct PolledProject {
    std::weak_ptr<Membership> project;
    std::unique_ptr<ProjectClient> client;
    std::optional<Stopwatch> asked;
    // These four are what the project's view held when the project was last asked.
    int64_t earned_tokens = 0;
    int64_t pending_units = 0;
    bool finished = false;
    std::string problem;
    Profile sent_profile;
    // The icon with this hash has been asked for.
    Hash icon;
  };

  void run(const std::stop_token& stop);
  double seconds_until_due(const PolledProject& polled, const Membership& project) const;
  void ask(PolledProject& polled, Membership& project, const std::stop_token& stop);

  static void fetch_icon_if_new(PolledProject& polled, Membership& project);

  VolunteerContext& volunteer_;
  std::function<bool()> may_use_network_;
  std::function<void(Membership&)> after_asking_;
  std::map<PublicKey, PolledProject> projects_;
  std::jthread thread_;
};

}  // namespace lullwork
