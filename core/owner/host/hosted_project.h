// A HostedProject serves a project folder, and locks it so that no other process serves it too.
#pragma once

#include "core/base/files/durable_files.h"
#include "core/owner/project/project_folder.h"
#include "core/owner/watch/project_watcher.h"
#include "core/protocol/invite.h"
#include "core/server/service.h"

namespace lullwork {

struct HostOptions {
  ServerOptions server;
  // This is the address that volunteers connect to. Leave it empty if that is the address on which the server listens.
  std::string public_url;
  // A rehearsal's address is not saved, so later invites do not use it.
  bool rehearsal = false;
};

// Parses "HOST:PORT", where an IPv6 host stands in brackets. It throws UsageError for anything else.
void set_listen_address(ServerOptions& options, std::string_view address);

// Returns the origin that the invite had when the project was last served, or nothing if it was never served.
std::optional<std::string> last_served_origin(const Path& folder);

class HostedProject {
 public:
  HostedProject(const ProjectFolder& project, const HostOptions& options, const Log& log);

  const Invite& invite() const { return invite_; }
  Service& service() { return service_; }
  // Puts another address into the invite, the public page and the invites that are made from now on.
  void move_invite(const std::string& origin);

 private:
  HostedProject(const ProjectFolder& project, const ProjectSetup& setup, const HostOptions& options);

  Path folder_;
  FolderLock lock_;
  Service service_;
  Invite invite_;
  ProjectWatcher watcher_;
};

}  // namespace lullwork
