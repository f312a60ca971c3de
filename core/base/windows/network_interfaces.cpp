// These headers must come in this order, or Windows declares an older Winsock.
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

// The adapters form a linked list that starts at the first element. The vector only provides the memory for that list.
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

std::vector<NetworkInterface> network_interfaces() {
  const std::vector<IP_ADAPTER_ADDRESSES> adapters = read_adapters();
  std::vector<NetworkInterface> interfaces;
  for (const auto* adapter = adapters.empty() ? nullptr : adapters.data(); adapter != nullptr;
       adapter = adapter->Next) {
    if (adapter->OperStatus != IfOperStatusUp || adapter->IfType == IF_TYPE_SOFTWARE_LOOPBACK) continue;
    const bool is_tunnel =
        adapter->IfType == IF_TYPE_PPP || adapter->IfType == IF_TYPE_TUNNEL || adapter->IfType == IF_TYPE_PROP_VIRTUAL;
    for (const auto* own = adapter->FirstUnicastAddress; own != nullptr; own = own->Next) {
      std::array<char, INET_ADDRSTRLEN> address{};
      ::inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(own->Address.lpSockaddr)->sin_addr, address.data(),
                  address.size());
      interfaces.push_back(
          {narrowed(adapter->FriendlyName), address.data(), is_tunnel, adapter->FirstGatewayAddress != nullptr});
    }
  }
  return interfaces;
}

}  // namespace lullwork
