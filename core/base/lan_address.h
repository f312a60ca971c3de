// The address at which other PCs on the same network find this one. Nothing is sent to learn it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lullwork {

struct NetworkCard {
  std::string name;
  // IPv4, as "192.168.1.20".
  std::string address;
  // As a VPN's is.
  bool point_to_point = false;
  bool has_default_route = false;
};

// Those that are connected, without loopback.
std::vector<NetworkCard> network_cards();

// Prefers the card that leads to the router over a VPN's, and both over those of containers and virtual machines.
std::optional<std::string> lan_address(const std::vector<NetworkCard>& cards);

}  // namespace lullwork
