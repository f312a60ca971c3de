#include "core/protocol/invite.h"

#include <algorithm>
#include <cctype>

#include "core/base/error.h"

namespace lullwork {
namespace {
constexpr std::string_view scheme = "https://";
}

std::string parse_origin(std::string_view url) {
  if (url.ends_with('/')) url.remove_suffix(1);
  const auto belongs = [](unsigned char letter) {
    return (letter < 0x80 && std::isalnum(letter) != 0) ||
           std::string_view(".-_:[]").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!url.starts_with(scheme) || url.size() == scheme.size() || url.size() > 300 ||
      !std::ranges::all_of(url.substr(scheme.size()), belongs)) {
    fail("\"{}\" is not an address of the form https://host:port.", printable(url.substr(0, 100)));
  }
  return std::string(url);
}

Invite parse_invite(std::string_view text) {
  constexpr std::string_view marker = "#key=";
  const size_t mark = text.find(marker);
  const size_t start = mark == std::string_view::npos ? mark : text.rfind(scheme, mark);
  if (start == std::string_view::npos) {
    fail("That is not an invite link. One looks like https://host:port/#key=..., and the project's owner has it.");
  }
  std::string key(text.substr(mark + marker.size()));
  key.resize(std::min(key.size(), key.find_first_not_of("0123456789abcdefABCDEF")));
  if (key.size() != 64) fail("The invite link's key has {} digits instead of 64. Copy the whole link.", key.size());
  return {parse_origin(text.substr(start, mark - start)), lower_case(key)};
}

}  // namespace lullwork
