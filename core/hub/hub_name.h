// Reads a model's name on the hub, in any form that people type or paste.
#pragma once

#include <optional>
#include <string>

namespace lullwork {

struct HubName {
  // This has the form OWNER/NAME.
  std::string repository;
  // This names a branch, a tag or a commit.
  std::string revision = "main";
  bool is_data_set = false;
};

// Accepts OWNER/NAME, with or without @REVISION, and the address of a model's page.
std::optional<HubName> parse_hub_name(std::string_view text);
inline bool is_hub_name(std::string_view text) { return parse_hub_name(text).has_value(); }

}  // namespace lullwork
