// In this order, or Windows' headers declare an older Winsock.
#include <winsock2.h>
// clang-format off
#include <ws2tcpip.h>
#include <iphlpapi.h>
// clang-format on

#include <array>

#include "core/base/lan_address.h"
#include "core/base/windows/win32.h"

namespace lullwork {
namespace {

// Linked to each other. The first holds the room for all.
std::vector<IP_ADAPTER_ADDRESSES> read_adapters() {
  constexpr ULONG wanted =
      GAA_FLAG_INCLUDE_GATEWAYS | GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
  ULONG size = 16'384;
  // An adapter may arrive between two tries.
  for (int tries = 0; tries < 3; ++tries) {
    std::vector<IP_ADAPTER_ADDRESSES> room((size / sizeof(IP_ADAPTER_ADDRESSES)) + 1);
    if (::GetAdaptersAddresses(AF_INET, wanted, nullptr, room.data(), &size) == ERROR_SUCCESS) return room;
  }
  return {};
}

}  // namespace

std::vector<NetworkCard> network_cards() {
  const std::vector<IP_ADAPTER_ADDRESSES> adapters = read_adapters();
  std::vector<NetworkCard> cards;
  for (const auto* card = adapters.empty() ? nullptr : adapters.data(); card != nullptr; card = card->Next) {
    if (card->OperStatus != IfOperStatusUp || card->IfType == IF_TYPE_SOFTWARE_LOOPBACK) continue;
    const bool is_tunnel =
        card->IfType == IF_TYPE_PPP || card->IfType == IF_TYPE_TUNNEL || card->IfType == IF_TYPE_PROP_VIRTUAL;
    for (const auto* own = card->FirstUnicastAddress; own != nullptr; own = own->Next) {
      std::array<char, INET_ADDRSTRLEN> address{};
      ::inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(own->Address.lpSockaddr)->sin_addr, address.data(),
                  address.size());
      cards.push_back({narrowed(card->FriendlyName), address.data(), is_tunnel, card->FirstGatewayAddress != nullptr});
    }
  }
  return cards;
}

}  // namespace lullwork
