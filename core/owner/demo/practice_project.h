// A PracticeProject runs on this PC alone, so that a newcomer can try Lullwork before anybody has invited them.
#pragma once

#include <memory>

#include "core/base/files/files.h"
#include "core/protocol/invite.h"

namespace lullwork {

class HostedProject;

class PracticeProject {
 public:
  // Makes the project if the folder is absent, and serves it on loopback. The port differs from one start to the next.
  explicit PracticeProject(const Path& folder);
  ~PracticeProject();
  PracticeProject(const PracticeProject&) = delete;
  PracticeProject& operator=(const PracticeProject&) = delete;

  const Invite& invite() const;

 private:
  std::unique_ptr<HostedProject> host_;
};

}  // namespace lullwork
