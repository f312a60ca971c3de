#include "core/net/sockets.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>

namespace lullwork {

std::string numeric_host(const curl_sockaddr& address) {
  std::array<char, NI_MAXHOST> host{};
  if (::getnameinfo(&address.addr, address.addrlen, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0)
    return {};
  return host.data();
}

curl_socket_t new_socket(const curl_sockaddr& address) {
  return ::socket(address.family, address.socktype | SOCK_CLOEXEC, address.protocol);
}

}  // namespace lullwork
