// The status of a project that the user has named.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Through a link, an invite-only project shows all of it only to its own key or a member's.
ProjectStatus status_of(const std::string& folder_or_link, const std::string& key_file = "");

}  // namespace lullwork
