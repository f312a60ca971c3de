// The invite link: where a project's server is, the key that proves it, and perhaps a secret that lets one in.
#pragma once

#include <string>
#include <string_view>

#include "core/base/hex_id.h"

namespace lullwork {

constexpr size_t invite_secret_bytes = 16;

struct Invite {
  // "https://host:port", with no slash at the end.
  std::string origin;
  // The project's first key, which stays its name.
  PublicKey project_key;
  // Admits its holder to an invite-only project. The plain link has none.
  std::string secret;
  // The key that it had when the link was made. Empty if that was still the first.
  PublicKey current_key;

  std::string link() const;
  bool operator==(const Invite&) const = default;
};

// Rather than like a folder's name.
bool looks_like_link(std::string_view text);

// Finds the link even inside a pasted chat message. It may begin with lullwork:// or with nothing in the place of
// https://, and a query that a tracker has added is ignored.
Invite parse_invite(std::string_view text);

// Checks an address of the form https://host[:port], and drops a final slash.
std::string parse_origin(std::string_view url);

}  // namespace lullwork
