// Who can reach an address, judged from its text alone: nothing is looked up or probed.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

// From the narrowest to the widest.
enum class Reach : uint8_t {
  this_pc,
  // The home network, or a private one such as a VPN.
  this_network,
  // Provided that routers and firewalls let them through.
  anybody
};

// Of a URL, a "host:port" or a bare address. One that cannot be read is this PC's.
Reach reach_of(const std::string& address);

// Whether a project at one address may send its volunteers to another: never to one that fewer can reach.
// A project whose address cannot be read counts as public, and such a target is refused.
bool may_point_to(const std::string& project, const std::string& target);

// "this_pc", "this_network" or "anybody", for JSON.
std::string reach_name(Reach reach);

}  // namespace lullwork
