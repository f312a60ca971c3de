#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>
#include <fstream>
#include <limits>
#include <memory>
#include <set>

#include "core/base/lan_address.h"

namespace lullwork {
namespace {

std::set<std::string> interfaces_with_default_routes() {
  std::set<std::string> names;
  std::ifstream routes("/proc/net/route");
  for (std::string name, destination; routes >> name >> destination;) {
    if (destination == "00000000") names.insert(name);
    routes.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return names;
}

}  // namespace

std::vector<NetworkInterface> network_interfaces() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owned(first, &::freeifaddrs);
  const std::set<std::string> routed = interfaces_with_default_routes();
  std::vector<NetworkInterface> interfaces;
  for (const ifaddrs* adapter = first; adapter != nullptr; adapter = adapter->ifa_next) {
    const bool connected = (adapter->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) == (IFF_UP | IFF_RUNNING);
    if (!connected || adapter->ifa_addr == nullptr || adapter->ifa_addr->sa_family != AF_INET) continue;
    std::array<char, INET_ADDRSTRLEN> address{};
    ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(adapter->ifa_addr)->sin_addr, address.data(),
                address.size());
    interfaces.push_back({adapter->ifa_name, address.data(), (adapter->ifa_flags & IFF_POINTOPOINT) != 0,
                          routed.contains(adapter->ifa_name)});
  }
  return interfaces;
}

}  // namespace lullwork
