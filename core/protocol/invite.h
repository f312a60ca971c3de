// The invite link: where a project's server is, and the key that proves it.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

struct Invite {
  // "https://host:port", with no slash at the end.
  std::string origin;
  std::string project_key;

  std::string link() const { return origin + "/#key=" + project_key; }
  bool operator==(const Invite&) const = default;
};

// Finds the link even inside a pasted chat message.
Invite parse_invite(std::string_view text);

// Checks an address of the form https://host[:port], and drops a final slash.
std::string parse_origin(std::string_view url);

}  // namespace lullwork
