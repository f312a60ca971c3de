#include "core/base/lan_address.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace lullwork {
namespace {

bool is_virtual(const NetworkInterface& adapter) {
  constexpr std::array prefixes = {"docker", "br-",    "veth", "virbr",     "vmnet",  "vboxnet",   "lxc",
                                   "lxd",    "podman", "cni",  "vEthernet", "VMware", "VirtualBox"};
  return !adapter.has_default_route &&
         std::ranges::any_of(prefixes, [&](const char* prefix) { return adapter.name.starts_with(prefix); });
}

}  // namespace

std::optional<std::string> lan_address(const std::vector<NetworkInterface>& interfaces) {
  const auto best = std::ranges::min_element(interfaces, {}, [](const NetworkInterface& adapter) {
    return std::tuple(is_virtual(adapter), adapter.address.starts_with("169.254."), adapter.point_to_point,
                      !adapter.has_default_route);
  });
  if (best == interfaces.end() || is_virtual(*best)) return std::nullopt;
  return best->address;
}

}  // namespace lullwork
