// The status of a project that the user has named.
#pragma once

#include "core/protocol/project_messages.h"

namespace lullwork {

ProjectStatus status_of(const std::string& folder_or_link);

}  // namespace lullwork
