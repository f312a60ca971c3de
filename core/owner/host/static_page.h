// Writes a project's public page as a single HTML file that any web host can serve.
#pragma once

#include "core/owner/project/project_folder.h"
#include "core/protocol/invite.h"

namespace lullwork {

struct WrittenPage {
  Path file;
  // This is the invite link that the page shows. If it is empty, the page tells visitors to ask the owner.
  std::string link;
};

// `out` is an .html file, or a folder that gets an index.html. An existing file is replaced only if Lullwork wrote it.
// Without `link`, the page shows the link that was last served, unless nobody else could join with that link.
WrittenPage write_static_page(const ProjectFolder& project, const Path& out, const std::optional<Invite>& link = {});

}  // namespace lullwork
