// These functions read an IP address in every spelling that resolvers accept. They look nothing up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lullwork {

// The bytes are in network order. An IPv4 address has its mapped form, ::ffff:a.b.c.d.
using IpAddress = std::array<uint8_t, 16>;

// Takes a host as Url::bare_host_of() gives it. Returns nothing if the host is a name or is malformed.
std::optional<IpAddress> read_ip_address(std::string_view host);

bool is_ipv4(const IpAddress& address);

}  // namespace lullwork
