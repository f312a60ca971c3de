#include "core/net/reach.h"

#include <algorithm>
#include <span>

#include "core/net/ip_address.h"
#include "core/net/url.h"

namespace lullwork {
namespace {

Reach reach_of_ipv4(std::span<const uint8_t> address) {
  const auto within = [&](int first, int least, int most) {
    return address[0] == first && address[1] >= least && address[1] <= most;
  };
  if (address[0] == 127 || address[0] == 0) return Reach::this_pc;
  const bool home = address[0] == 10 || within(172, 16, 31) || within(192, 168, 168);
  const bool link_local = within(169, 254, 254);
  const bool carrier_grade_nat = within(100, 64, 127);
  // These ranges are reserved for protocols and for benchmarks, and so is everything from multicast up.
  const bool reserved = (within(192, 0, 0) && address[2] == 0) || within(198, 18, 19) || address[0] >= 224;
  return home || link_local || carrier_grade_nat || reserved ? Reach::this_network : Reach::anybody;
}

Reach reach_of_address(const IpAddress& address) {
  const std::span<const uint8_t> bytes(address);
  const auto begins_with = [&](std::initializer_list<uint8_t> prefix) {
    return std::ranges::equal(bytes.first(prefix.size()), prefix);
  };
  // NAT64 and 6to4 lead to the IPv4 address that they carry.
  if (is_ipv4(address) || begins_with({0, 0x64, 0xFF, 0x9B, 0, 0, 0, 0, 0, 0, 0, 0}))
    return reach_of_ipv4(bytes.last(4));
  if (begins_with({0x20, 0x02})) return reach_of_ipv4(bytes.subspan(2));
  if (begins_with({0, 0, 0, 0, 0, 0, 0, 0})) return Reach::this_pc;
  // Only 2000::/3 is routed on the internet.
  return address[0] >> 5 == 1 ? Reach::anybody : Reach::this_network;
}

Reach reach_of_name(const std::string& name) {
  if (name == "localhost" || name.ends_with(".localhost")) return Reach::this_pc;
  constexpr std::array endings = {".local", ".localdomain", ".lan",     ".home",     ".home.arpa",
                                  ".corp",  ".internal",    ".private", ".intranet", ".fritz.box"};
  const bool local = std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
  return local || name.find('.') == std::string::npos ? Reach::this_network : Reach::anybody;
}

// A resolver might turn other characters into digits, and no name's last part is a number.
bool is_name(std::string_view host) {
  const std::string_view last = host.substr(host.rfind('.') + 1);
  return host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string_view::npos &&
         last.find_first_not_of("0123456789") != std::string_view::npos && !last.starts_with("0x");
}

std::optional<Reach> known_reach_of(const std::string& address) {
  const std::string host = Url::bare_host_of(address);
  if (const std::optional<IpAddress> numeric = read_ip_address(host)) return reach_of_address(*numeric);
  return is_name(host) ? std::optional(reach_of_name(host)) : std::nullopt;
}

}  // namespace

Reach reach_of(const std::string& address) { return known_reach_of(address).value_or(Reach::this_pc); }

bool may_point_to(const std::string& project, const std::string& target) {
  const std::optional<Reach> reach = known_reach_of(target);
  return reach && *reach >= known_reach_of(project).value_or(Reach::anybody);
}

}  // namespace lullwork
