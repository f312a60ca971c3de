#include "core/protocol/invite.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/net/url.h"

namespace lullwork {
namespace {

constexpr size_t max_origin_bytes = 300;
constexpr std::string_view https_scheme = "https://";
// A link with this scheme opens the app where that is installed. The server is still reached by HTTPS.
constexpr std::string_view app_scheme = "lullwork://";
constexpr std::string_view key_marker = "#key=";
// The parts are separated by "/", since a shell would cut an unquoted link at "&".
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

bool belongs_in_host(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return (code < 0x80 && std::isalnum(code) != 0) || std::string_view(".-_:[]").find(letter) != std::string_view::npos;
}

[[noreturn]] void refuse_link() {
  fail("That is not an invite link. One looks like https://host:port/#key=..., and the project's owner has it.");
}

// Cuts off a query that directly follows the host. A query that follows a path is a redirector's, and holds the real
// link.
std::string_view without_query(std::string_view word) {
  const std::string_view address = word.substr(0, word.find('?'));
  const size_t slashes = address.find("://");
  const bool has_scheme = slashes != std::string_view::npos;
  std::string_view host = has_scheme ? address.substr(slashes + 3) : address;
  if (host.ends_with('/')) host.remove_suffix(1);
  // In "Coming?https://...", the question mark ends a sentence and starts no query.
  const bool is_prose = !has_scheme && address.find_first_of(".:/") == std::string_view::npos;
  return is_prose || host.find('/') != std::string_view::npos ? word : address;
}

// Returns the "host:port/" at the end of the text that comes before a link's key.
std::string_view host_before_key(std::string_view text) {
  const std::string_view word = without_query(text.substr(text.find_last_of(" \t\r\n") + 1));
  if (const size_t slashes = word.rfind("://"); slashes != std::string_view::npos) {
    const std::string_view opening = word.substr(0, slashes + 3);
    if (!opening.ends_with(https_scheme) && !opening.ends_with(app_scheme)) refuse_link();
    return word.substr(opening.size());
  }
  const size_t end = word.size() - (word.ends_with('/') ? 1 : 0);
  size_t first = end;
  while (first > 0 && belongs_in_host(word[first - 1])) --first;
  if (first == end || (first > 0 && word[first - 1] == '/')) refuse_link();
  const bool opens_markdown = word[first] == '[' && word.find(']', first) == std::string_view::npos;
  return word.substr(first + (opens_markdown ? 1 : 0));
}

}  // namespace

std::string Invite::link() const {
  return formatted("{}/#key={}{}{}{}{}", origin, project_key, current_key.empty() ? "" : current_marker, current_key,
                   secret.empty() ? "" : secret_marker, secret);
}

std::string parse_origin(std::string_view url) {
  if (url.ends_with('/')) url.remove_suffix(1);
  const Url::Parts parts = Url::split(url);
  if (parts.scheme != "https" || parts.authority.empty() || !parts.rest.empty() || url.size() > max_origin_bytes ||
      !std::ranges::all_of(parts.authority, belongs_in_host)) {
    fail("\"{}\" is not an address of the form https://host:port.",
         printable(url.substr(0, std::min<size_t>(100, url.find(secret_marker)))));
  }
  return std::string(url);
}

bool looks_like_link(std::string_view text) {
  return Url::split(text).scheme || text.find(key_marker) != std::string_view::npos;
}

Invite parse_invite(std::string_view text) {
  const size_t mark = text.find(key_marker);
  if (mark == std::string_view::npos) refuse_link();
  const std::string_view host = host_before_key(text.substr(0, mark));
  std::string_view rest = text.substr(mark + key_marker.size());
  Invite invite{.project_key = PublicKey(take_digits(rest, 64, "key"))};
  if (rest.starts_with(current_marker)) {
    rest.remove_prefix(current_marker.size());
    invite.current_key = PublicKey(take_digits(rest, 64, "current key"));
  }
  if (rest.starts_with(secret_marker)) {
    rest.remove_prefix(secret_marker.size());
    invite.secret = take_digits(rest, 2 * invite_secret_bytes, "secret");
  }
  invite.origin = parse_origin(formatted("{}{}", https_scheme, host));
  return invite;
}

}  // namespace lullwork
