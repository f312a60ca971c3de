// These functions read and change the settings that belong to the user's desktop rather than to Lullwork.
#pragma once

#include <string>

#include "core/base/process/child_process.h"

namespace lullwork {

// Returns the desktop's proxy for HTTPS as a URL. It returns "" if there is none, or if an environment variable names a
// proxy. The call may take a second.
std::string system_proxy();

bool starts_at_login();
void start_at_login(const Command& command);
void stop_starting_at_login();

}  // namespace lullwork
