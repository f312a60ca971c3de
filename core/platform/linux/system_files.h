// Reads the kernel's and the desktop's small files, any of which may be absent or vanish at any time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/base/process/environment.h"
#include "core/base/files/files.h"

namespace lullwork {

// Each of these is empty where there is nothing to read.
// The first 4 kB, in one read.
std::string file_start(const std::string& path);
// The same, with no space around it.
std::string file_word(const Path& path);
// The whole number that a text begins with, which must not be negative.
std::optional<int64_t> leading_number(std::string_view text);
std::string link_target(const std::string& path);
std::vector<Path> folder_entries(const Path& folder);
// The keys under one [heading] of a desktop entry or of KDE's settings.
std::map<std::string, std::string> settings_group(const Path& path, std::string_view group);

// Where this user's desktop keeps its settings.
Path user_settings_folder();

}  // namespace lullwork
