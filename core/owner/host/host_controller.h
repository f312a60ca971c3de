// A HostController manages the life cycle of one project's server: it opens the project, starts, restarts and stops the
// server, and saves that state in hosting.json. Only one thread at a time may use it, and each call may block.
#pragma once

#include <functional>

#include "core/owner/admin/administration.h"
#include "core/owner/host/host_view.h"
#include "core/owner/host/hosted_project.h"
#include "core/owner/host/hosting_state.h"
#include "core/owner/host/router_port.h"

namespace lullwork {

class HostController {
 public:
  using VolunteerFilter = std::function<bool(const VolunteerRecord&)>;

  // The state file and the server's log lie in `home`.
  explicit HostController(Path home) : home_(std::move(home)) {}
  Path state_file() const { return home_ / "hosting.json"; }

  // Reads the state file, and reopens the project that was open. It throws if the file cannot be used. A damaged file
  // is then set aside, and the file of a later Lullwork is never overwritten.
  void restore();
  // Serves the reopened project, if the state file says that it was being served.
  void resume_serving();
  void save_unfinished_form(const ProjectForm& form);

  // Opens a project without serving it. If no port is given, the project keeps the port that it had last.
  void open(const Path& folder, std::optional<uint16_t> port = {});
  // Opens a project that has just been created, and forgets its unfinished form.
  void open_created(const Path& folder, uint16_t port);
  void close();

  // Starts or restarts the open project's server. If that fails, a running server keeps its previous configuration.
  void serve(HostingConfig hosting);
  void stop();
  // If the server has failed, this ends it and throws the reason.
  void require_healthy();

  // These two change what the project says of itself, whether or not it is being served.
  void change_about(const About& about);
  void change_icon(const std::string& bytes);

  // Throws if no project is open.
  Administration& administration();
  // The view lists only the volunteers that pass this filter, until another project is opened.
  void set_volunteer_filter(VolunteerFilter filter) { volunteer_filter_ = std::move(filter); }
  HostView read_view();

 private:
  void save() const;
  void load_project(const Path& folder);
  void start_server(const HostingConfig& hosting);
  void stop_server();
  void read_progress();

  Path home_;
  HostingState state_;
  bool state_file_is_newer_ = false;
  std::unique_ptr<ProjectFolder> project_;
  std::unique_ptr<Administration> administration_;
  std::unique_ptr<HostedProject> server_;
  std::unique_ptr<RouterPort> router_port_;
  VolunteerFilter volunteer_filter_;
  HostView view_;
  // The metrics are read again only after the epoch or the id of the last metric has changed.
  std::pair<int64_t, int64_t> metrics_version_;
};

}  // namespace lullwork
