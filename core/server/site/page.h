// These functions render a project's public page, which is one HTML file that loads nothing else.
#pragma once

#include "core/protocol/messages/admin_values.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

struct PageData {
  ProjectStatus status;
  std::vector<VolunteerRecord> volunteers;
  // This is the invite link. If it is empty, the page tells visitors to ask the owner.
  std::string link;
  // True if the project's own server sends the page, so that a visitor's invite link leads to it.
  bool served = false;
  int64_t unix_seconds = 0;
  // These are the bytes of a PNG file, or none.
  std::string icon = {};
};

// Every page holds this tag, by which Lullwork recognises a file that it may overwrite.
constexpr std::string_view page_generator_tag = R"(<meta name="generator" content="Lullwork">)";

// Anybody may see a page, so it has only the public part of the status.
std::string render_page(const PageData& data);

// Returns the page's policy, which allows its own style and script, by their hashes, and nothing else.
const std::string& content_security_policy();

}  // namespace lullwork
