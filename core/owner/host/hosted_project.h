// A project folder being served, by this process alone.
#pragma once

#include "core/base/files/durable_files.h"
#include "core/server/service.h"
#include "core/owner/project/project_folder.h"
#include "core/protocol/invite.h"

namespace lullwork {

struct HostOptions {
  ServerOptions server;
  // The address that volunteers reach, where it is not the one listened on.
  std::string public_url;
  // Its address is not for later invites.
  bool rehearsal = false;
};

// Reads "HOST:PORT", with an IPv6 host in brackets.
void set_listen_address(ServerOptions& options, std::string_view address);

// Of the invite, when the project was served last. Nothing, if it never was.
std::optional<std::string> last_served_origin(const Path& folder);

class HostedProject {
 public:
  HostedProject(const ProjectFolder& project, const HostOptions& options, const Log& log);

  const Invite& invite() const { return invite_; }
  Service& service() { return service_; }

 private:
  HostedProject(const Path& folder, const ProjectSetup& setup, const HostOptions& options);

  FolderLock lock_;
  Service service_;
  Invite invite_;
};

}  // namespace lullwork
