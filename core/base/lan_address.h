// These functions find the address at which other PCs on the same network reach this one. They send no packets.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lullwork {

struct NetworkInterface {
  std::string name;
  // The address is IPv4, as in "192.168.1.20".
  std::string address;
  // A VPN's interface is usually point-to-point.
  bool point_to_point = false;
  bool has_default_route = false;
};

// Returns the interfaces that are connected, apart from loopback.
std::vector<NetworkInterface> network_interfaces();

// Prefers the interface that leads to the router over a VPN's, and never picks one that only serves containers or
// virtual machines.
std::optional<std::string> lan_address(const std::vector<NetworkInterface>& interfaces);

}  // namespace lullwork
