// The settings that only some methods have.
#pragma once

#include "core/owner/project/settings.h"

namespace lullwork {

// For Setting::fixed.
constexpr bool fixed = true;
constexpr bool changeable = false;

std::vector<Setting> method_settings(ProjectSettings& settings);
// Whether this key of the recipe means anything to the project's method.
bool method_reads(const ProjectSettings& settings, std::string_view key);
void validate_method(const ProjectSettings& settings);

}  // namespace lullwork
