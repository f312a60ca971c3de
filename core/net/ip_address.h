// Reads the host of an address as resolvers do, in all its spellings. Nothing is looked up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace lullwork {

// In network order. An IPv4 address has its mapped form, ::ffff:a.b.c.d.
using IpAddress = std::array<uint8_t, 16>;

// Of a URL, a "host:port" or a bare address. In lower case, without brackets, a zone or a final dot.
std::string host_of(std::string_view address);

// Nothing, for a name or for what is no host at all.
std::optional<IpAddress> read_ip_address(std::string_view host);

bool is_ipv4(const IpAddress& address);

}  // namespace lullwork
