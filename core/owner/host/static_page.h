// Writes a project's public page as one file, for any web host.
#pragma once

#include "core/owner/project/project_folder.h"
#include "core/protocol/invite.h"

namespace lullwork {

struct WrittenPage {
  Path file;
  // What it tells visitors to join by. If empty, it sends them to the owner.
  std::string link;
};

// `out` is an .html file, or a folder that gets an index.html. Only an earlier page of Lullwork's is replaced.
// Without `link`, it shows the one that was served last, unless that admits nobody else.
WrittenPage write_static_page(const ProjectFolder& project, const Path& out, const std::optional<Invite>& link = {});

}  // namespace lullwork
