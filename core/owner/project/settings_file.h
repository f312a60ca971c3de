// Reads and writes project.toml, the file in which the owner may edit a project's settings.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/project/settings.h"

namespace lullwork {

void write_settings(const Path& path, ProjectSettings settings);

// Writes these settings' values into the file, and keeps its other lines and comments. If the result would be invalid,
// the file stays as it is.
void edit_settings(const Path& path, const std::vector<Setting>& changed, const ProjectSettings& defaults);

// A key that is left out keeps the value that it has in `defaults`. Errors name the file and the line.
ProjectSettings read_settings(const Path& path, const ProjectSettings& defaults);

}  // namespace lullwork
