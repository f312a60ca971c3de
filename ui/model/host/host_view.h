// All that the Host page shows of a project, as plain values.
#pragma once

#include "core/protocol/messages/admin_values.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/project_messages.h"
#include "ui/model/host/host_memory.h"

namespace lullwork {

struct HostView {
  // False until the remembered project, if there is one, has been opened.
  bool ready = false;
  std::vector<Path> earlier;
  std::optional<ProjectForm> unfinished;

  // The rest is empty without it.
  bool open = false;
  Hosting hosting;
  ProjectStatus status;
  Controls controls;
  bool has_adapter = false;
  std::vector<InviteRecord> invites;
  // The first that the search finds, of so many in all.
  std::vector<Person> volunteers;
  int64_t volunteer_count = 0;
  // Why the figures are not up to date.
  std::string trouble;

  // The rest is empty without it.
  bool serving = false;
  Invite invite;
  // Judged from the invite, so it may be narrower than what was chosen.
  Reach reach = Reach::this_pc;
  // The public page as this PC reaches it, which many routers do not allow by way of the public address.
  std::string page;
};

}  // namespace lullwork
