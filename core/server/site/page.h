// A project's public page: one HTML file that asks for nothing else.
#pragma once

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

struct PageFacts {
  ProjectStatus status;
  std::vector<Person> people;
  // The invite link. Without one, the page sends people to the owner.
  std::string link;
  // By the project's own server, where a visitor's invite link lands.
  bool served = false;
  int64_t unix_seconds = 0;
};

// Every page holds this.
constexpr std::string_view page_mark = R"(<meta name="generator" content="Lullwork">)";

// Anybody may see a page, so it has only the public part of the status.
std::string render_page(const PageFacts& facts);

// The Content-Security-Policy that the page carries: its own style and script, by their hashes, and nothing else.
const std::string& page_policy();

}  // namespace lullwork
