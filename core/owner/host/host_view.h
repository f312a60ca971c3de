// A HostView is a snapshot, in plain values, of all that the Host page shows.
#pragma once

#include "core/methods/method.h"
#include "core/models/export/export_format.h"
#include "core/owner/host/project_form.h"
#include "core/port_mapping/port_mapping.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/admin_values.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct HostView {
  // This is false until the saved state has been read, and its open project has been reopened.
  bool ready = false;
  std::vector<Path> recent_projects;
  std::optional<ProjectForm> unfinished;

  // The members below this flag are empty unless a project is open.
  bool open = false;
  HostingConfig hosting;
  ProjectStatus status;
  ProjectControls controls;
  // These are the bytes of a PNG file, or none.
  std::string icon;
  // Each metric has its points here, thinned to what a plot can show.
  std::map<std::string, std::vector<Metric>> metrics;
  bool has_adapter = false;
  // This is false if the method keeps only the latest model, so that no other round can be exported.
  bool keeps_rounds = true;
  std::vector<InviteRecord> invites;
  // These are the first volunteers that pass the filter. `volunteer_count` counts all volunteers.
  std::vector<VolunteerRecord> volunteers;
  int64_t volunteer_count = 0;
  // If the project could not be read, this says why, and the other members keep their previous values.
  std::string read_error;

  // The members below this flag are empty unless the project is being served.
  bool serving = false;
  Invite invite;
  // This is judged from the invite's address, so it may be narrower than the reach that the owner chose.
  Reach reach = Reach::this_pc;
  // This is the public page on the loopback address. Many routers do not let a PC reach its own public address.
  std::string page_url;
  // This is set if Lullwork asks the router to forward the port.
  std::optional<PortMappingStatus> port_mapping;

  // Returns the best round of a project that has diverged, or else the round from which it was last rolled back.
  std::optional<int64_t> suggested_rollback() const;
  // Returns the formats in which the whole project can be exported.
  std::vector<ExportFormat> export_formats() const;
};

}  // namespace lullwork
