// These functions write an invite as a message that a friend can act on: where to get the app, and then the link.
#pragma once

#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Returns true for an HTTPS address that is safe to put into a message and into a page.
bool is_app_url(std::string_view url);

// Returns the page that the owner chose, or else this program's own download page. The result may be empty.
std::string where_to_get_the_app(const About& about);

// The whole message can be pasted into the app in place of the link.
std::string invite_message(const ProjectStatus& project, const std::string& link);

}  // namespace lullwork
