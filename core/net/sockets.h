// The system's sockets as libcurl asks for them, for this room alone.
#pragma once

#include <curl/curl.h>

#include <string>

namespace lullwork {

// Without its port. Empty for what is no internet address.
std::string numeric_host(const curl_sockaddr& address);

// Not yet connected.
curl_socket_t new_socket(const curl_sockaddr& address);

}  // namespace lullwork
