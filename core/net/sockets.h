// These functions serve libcurl's callback that opens a socket. Only core/net includes this header.
#pragma once

#include <curl/curl.h>

#include <string>

namespace lullwork {

// Returns the address without its port, or an empty string if it is not an internet address.
std::string numeric_host(const curl_sockaddr& address);

// Returns a socket for the address, which is not yet connected.
curl_socket_t new_socket(const curl_sockaddr& address);

}  // namespace lullwork
