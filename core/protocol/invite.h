// An invite link says where a project's server is and which key proves it. It may also hold a secret that admits its
// holder.
#pragma once

#include <string>
#include <string_view>

#include "core/base/hex_id.h"
#include "core/net/reach.h"

namespace lullwork {

constexpr size_t invite_secret_bytes = 16;

// The route is followed by the SHA-256 of an invite's secret. The server says whether that invite would admit anybody.
constexpr std::string_view invite_check_route = "/v1/invites/";

struct Invite {
  // The origin has the form "https://host:port", with no slash at the end.
  std::string origin;
  // This is the project's first key, which stays its name after a rotation.
  PublicKey project_key;
  // The secret admits its holder to an invite-only project. The plain link has none.
  std::string secret;
  // The project had this key when the link was made. It is empty if that was still the first key.
  PublicKey current_key;
  // A project from a list may not be at an address with a narrower reach than the list's. This is not part of the link.
  Reach least_reach = Reach::this_pc;

  std::string link() const;
  bool operator==(const Invite&) const = default;
};

// Returns true if the text looks like a link and not like a folder's name.
bool looks_like_link(std::string_view text);

// Finds the link even inside a pasted chat message. It may begin with lullwork:// or with no scheme in place of
// https://, and a query that a tracker has added is ignored.
Invite parse_invite(std::string_view text);

// Checks an address of the form https://host[:port], and drops a final slash.
std::string parse_origin(std::string_view url);

}  // namespace lullwork
