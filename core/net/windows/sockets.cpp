#include "core/net/sockets.h"

#include <ws2tcpip.h>

#include <array>

namespace lullwork {

std::string numeric_host(const curl_sockaddr& address) {
  std::array<char, NI_MAXHOST> host{};
  if (::getnameinfo(&address.addr, static_cast<socklen_t>(address.addrlen), host.data(), NI_MAXHOST, nullptr, 0,
                    NI_NUMERICHOST) != 0)
    return {};
  return host.data();
}

curl_socket_t new_socket(const curl_sockaddr& address) {
  return ::WSASocketW(address.family, address.socktype, address.protocol, nullptr, 0,
                      WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
}

}  // namespace lullwork
