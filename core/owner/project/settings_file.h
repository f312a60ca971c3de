// project.toml: the settings as a file that the owner may read and edit.
#pragma once

#include "core/base/files/files.h"
#include "core/owner/project/settings.h"

namespace lullwork {

void write_settings(const Path& path, ProjectSettings settings);

// A key that is left out keeps the value that it has in `defaults`. Errors name the file and the line.
ProjectSettings read_settings(const Path& path, const ProjectSettings& defaults);

}  // namespace lullwork
