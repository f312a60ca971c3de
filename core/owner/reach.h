// Who can reach an invite, judged from its address alone: nothing is looked up or probed.
#pragma once

#include <cstdint>
#include <string>

namespace lullwork {

enum class Reach : uint8_t {
  this_pc,
  // The home network, or a private one such as a VPN.
  this_network,
  // Provided that routers and firewalls let them through.
  anybody
};

// `origin` is "https://host:port", as in an invite.
Reach reach_of(const std::string& origin);

// "this_pc", "this_network" or "anybody", for JSON.
std::string reach_name(Reach reach);

}  // namespace lullwork
