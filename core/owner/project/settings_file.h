// Reads and writes project.toml, the file in which the owner may edit a project's settings.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/project/settings.h"

namespace lullwork {

void write_settings(const Path& path, ProjectSettings settings);

// A key that is left out keeps the value that it has in `defaults`. Errors name the file and the line.
ProjectSettings read_settings(const Path& path, const ProjectSettings& defaults);

}  // namespace lullwork
