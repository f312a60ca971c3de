// An invite as a message that a friend can act on: where to get the app, and then the link.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// An https address that is safe in a message and in a page.
bool is_app_url(std::string_view url);

// The owner's choice, or else this program's own download page. It may be empty.
std::string where_to_get_the_app(const About& about);

// Pasted whole into the app, it works as the link does.
std::string invite_message(const ProjectStatus& project, const std::string& link);

}  // namespace lullwork
