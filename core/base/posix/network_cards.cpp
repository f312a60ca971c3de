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

std::set<std::string> cards_with_default_routes() {
  std::set<std::string> names;
  std::ifstream routes("/proc/net/route");
  for (std::string name, destination; routes >> name >> destination;) {
    if (destination == "00000000") names.insert(name);
    routes.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return names;
}

}  // namespace

std::vector<NetworkCard> network_cards() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owned(first, &::freeifaddrs);
  const std::set<std::string> routed = cards_with_default_routes();
  std::vector<NetworkCard> cards;
  for (const ifaddrs* card = first; card != nullptr; card = card->ifa_next) {
    const bool connected = (card->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) == (IFF_UP | IFF_RUNNING);
    if (!connected || card->ifa_addr == nullptr || card->ifa_addr->sa_family != AF_INET) continue;
    std::array<char, INET_ADDRSTRLEN> address{};
    ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(card->ifa_addr)->sin_addr, address.data(),
                address.size());
    cards.push_back(
        {card->ifa_name, address.data(), (card->ifa_flags & IFF_POINTOPOINT) != 0, routed.contains(card->ifa_name)});
  }
  return cards;
}

}  // namespace lullwork
