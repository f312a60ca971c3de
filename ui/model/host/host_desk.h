// The open project, its server, and the memory of both. It is for one thread at a time, and each call may wait.
#pragma once

#include <QString>

#include "core/owner/admin/administration.h"
#include "core/owner/host/hosted_project.h"
#include "ui/model/host/host_view.h"

namespace lullwork {

class HostDesk {
 public:
  explicit HostDesk(Path home) : home_(std::move(home)) {}
  Path file() const { return home_ / "hosting.json"; }

  // Opens the project that was open when the app ended.
  void recall();
  // Serves it, if it was being served then.
  void serve_as_before();
  void remember(const ProjectForm& unfinished);

  // Without a port, it has the one that it had.
  void open(const Path& folder, std::optional<uint16_t> port = {});
  void adopt_new(const Path& folder, uint16_t port);
  void close();

  // If that fails, a running server goes on as it was.
  void serve(Hosting hosting);
  void stop();
  // Ends a server that cannot go on, and throws its reason.
  void require_healthy();

  Administration& administration();
  // From now on, the view lists only the volunteers whose name, team or key has this.
  void search(const QString& text) { search_ = text; }
  HostView look();

 private:
  void save() const;
  void load_project(const Path& folder);
  void start_server(const Hosting& hosting);

  Path home_;
  HostMemory memory_;
  // A later Lullwork wrote the file.
  bool leave_file_alone_ = false;
  std::unique_ptr<ProjectFolder> project_;
  std::unique_ptr<Administration> administration_;
  std::unique_ptr<HostedProject> server_;
  QString search_;
  HostView view_;
};

}  // namespace lullwork
