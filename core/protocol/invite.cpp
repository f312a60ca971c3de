#include "core/protocol/invite.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr std::string_view scheme = "https://";
// Opens the app where that is installed. The server is reached by HTTPS all the same.
constexpr std::string_view app_scheme = "lullwork://";
constexpr std::string_view key_marker = "#key=";
// Not "&", at which a shell would cut a link that is not quoted.
constexpr std::string_view secret_marker = "/invite=";
constexpr std::string_view current_marker = "/current=";

// Takes the digits that open the text. They may be secret, so an error never quotes them.
std::string take_digits(std::string_view& text, size_t count, std::string_view what) {
  const size_t found = std::min(text.size(), text.find_first_not_of("0123456789abcdefABCDEF"));
  if (found != count)
    fail("The invite link's {} has {} digits instead of {}. Copy the whole link.", what, found, count);
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return lower_case(digits);
}

}  // namespace

std::string Invite::link() const {
  return formatted("{}/#key={}{}{}{}{}", origin, project_key, current_key.empty() ? "" : current_marker, current_key,
                   secret.empty() ? "" : secret_marker, secret);
}

std::string parse_origin(std::string_view url) {
  if (url.ends_with('/')) url.remove_suffix(1);
  const auto belongs = [](unsigned char letter) {
    return (letter < 0x80 && std::isalnum(letter) != 0) ||
           std::string_view(".-_:[]").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!url.starts_with(scheme) || url.size() == scheme.size() || url.size() > 300 ||
      !std::ranges::all_of(url.substr(scheme.size()), belongs)) {
    fail("\"{}\" is not an address of the form https://host:port.",
         printable(url.substr(0, std::min<size_t>(100, url.find(secret_marker)))));
  }
  return std::string(url);
}

bool looks_like_link(std::string_view text) {
  return text.find("://") != std::string_view::npos || text.find(key_marker) != std::string_view::npos;
}

Invite parse_invite(std::string_view text) {
  constexpr std::string_view slashes = "://";
  const size_t mark = text.find(key_marker);
  const size_t found = mark == std::string_view::npos ? mark : text.rfind(slashes, mark);
  const std::string_view before = text.substr(0, found == std::string_view::npos ? 0 : found + slashes.size());
  if (!before.ends_with(scheme) && !before.ends_with(app_scheme)) {
    fail("That is not an invite link. One looks like https://host:port/#key=..., and the project's owner has it.");
  }
  std::string_view rest = text.substr(mark + key_marker.size());
  Invite invite{.project_key = take_digits(rest, 64, "key")};
  if (rest.starts_with(current_marker)) {
    rest.remove_prefix(current_marker.size());
    invite.current_key = take_digits(rest, 64, "current key");
  }
  if (rest.starts_with(secret_marker)) {
    rest.remove_prefix(secret_marker.size());
    invite.secret = take_digits(rest, 2 * invite_secret_bytes, "secret");
  }
  invite.origin = parse_origin(formatted("{}{}", scheme, text.substr(before.size(), mark - before.size())));
  return invite;
}

}  // namespace lullwork
