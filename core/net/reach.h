// These functions judge who can reach an address, from its text alone. They look nothing up and probe nothing.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/enum_names.h"

namespace lullwork {

// The values are ordered from the narrowest reach to the widest.
enum class Reach : uint8_t {
  this_pc,
  // The address is in the home network, or in a private one such as a VPN.
  this_network,
  // The address is public, although routers and firewalls may still block it.
  anybody
};
constexpr auto enum_names(Reach /*tag*/) { return std::array{"this_pc", "this_network", "anybody"}; }

// The address may be a URL, a "host:port" or a bare host. An address that cannot be read counts as this PC's.
Reach reach_of(const std::string& address);

// Returns true if a project at one address may send its volunteers to another. It may never send them to an address
// with a narrower reach. A project whose address cannot be read counts as public, and such a target is refused.
bool may_point_to(const std::string& project, const std::string& target);

}  // namespace lullwork
