// These functions give each member of Preferences a Setting, with its key, its limits and its help.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/settings/setting.h"
#include "core/volunteer/settings/preferences.h"

namespace lullwork {

// The settings refer to `preferences`. There is one for each device that the preferences name.
std::vector<Setting> volunteer_settings(Preferences& preferences);

// Also finds a device that the preferences do not name yet. Letter case is ignored, except in a device's UUID.
Setting find_volunteer_setting(Preferences& preferences, std::string_view key);

// Takes a value as it is typed on a command line, and throws a UsageError if the key or the value is wrong. An hour's
// pause starts at the Unix time `now`.
void set_from_text(Preferences& preferences, std::string_view key, const std::string& text, int64_t now);

}  // namespace lullwork
