// These functions read the kernel's and the desktop's small files, any of which may be absent or vanish at any time.
// Each returns an empty result where there is nothing to read.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/base/files/files.h"
#include "core/base/process/environment.h"

namespace lullwork {

// Returns the first 4 kB of the file, from a single read.
std::string read_file_head(const std::string& path);
// Returns the same text without the white space around it.
std::string read_trimmed(const Path& path);
// Returns the integer that the text begins with, unless that is negative.
std::optional<int64_t> leading_number(std::string_view text);
std::string link_target(const std::string& path);
std::vector<Path> folder_entries(const Path& folder);
// Returns the keys and values under one [heading] of a desktop entry or of KDE's settings.
std::map<std::string, std::string> read_ini_group(const Path& path, std::string_view group);

// Returns the folder in which this user's desktop keeps its settings. It is an error if HOME is needed and not set.
Path user_settings_folder();

}  // namespace lullwork
