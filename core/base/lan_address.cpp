#include "core/base/lan_address.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace lullwork {
namespace {

bool serves_guests(const NetworkCard& card) {
  constexpr std::array prefixes = {"docker", "br-",    "veth", "virbr",     "vmnet",  "vboxnet",   "lxc",
                                   "lxd",    "podman", "cni",  "vEthernet", "VMware", "VirtualBox"};
  return !card.has_default_route &&
         std::ranges::any_of(prefixes, [&](const char* prefix) { return card.name.starts_with(prefix); });
}

}  // namespace

std::optional<std::string> lan_address(const std::vector<NetworkCard>& cards) {
  const auto best = std::ranges::min_element(cards, {}, [](const NetworkCard& card) {
    return std::tuple(serves_guests(card), card.address.starts_with("169.254."), card.point_to_point,
                      !card.has_default_route);
  });
  if (best == cards.end() || serves_guests(*best)) return std::nullopt;
  return best->address;
}

}  // namespace lullwork
