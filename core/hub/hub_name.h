// A model's name on the hub, as people type or paste it.
#pragma once

#include <optional>
#include <string>

namespace lullwork {

struct HubName {
  // OWNER/NAME
  std::string repository;
  // A branch, a tag or a commit.
  std::string revision = "main";
};

std::optional<HubName> parse_hub_name(std::string_view text);

}  // namespace lullwork
