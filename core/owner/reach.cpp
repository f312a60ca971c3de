#include "core/owner/reach.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/base/text.h"

namespace lullwork {
namespace {

using Ipv4 = std::array<uint8_t, 4>;
using Ipv6 = std::array<uint16_t, 8>;

// In lower case, without brackets or a final dot.
std::string host_of(std::string_view origin) {
  if (const size_t scheme = origin.find("://"); scheme != std::string_view::npos) origin.remove_prefix(scheme + 3);
  if (origin.starts_with('[')) return lower_case(origin.substr(1, origin.find_first_of("]%") - 1));
  return lower_case(trimmed(origin.substr(0, origin.find_first_of(":/")), "."));
}

// Nothing, unless the whole text is such numbers.
template <class Number>
std::optional<std::vector<Number>> numbers_in(std::string_view text, char separator, int base) {
  std::vector<Number> numbers;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find(separator));
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), numbers.emplace_back(), base);
    if (error != std::errc() || end != digits.end()) return std::nullopt;
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
  }
  return numbers;
}

std::optional<Ipv4> read_ipv4(std::string_view text) {
  const std::vector<uint8_t> bytes = numbers_in<uint8_t>(text, '.', 10).value_or(std::vector<uint8_t>());
  if (bytes.size() != 4) return std::nullopt;
  return Ipv4{bytes[0], bytes[1], bytes[2], bytes[3]};
}

std::optional<Ipv6> read_ipv6(std::string_view text) {
  const size_t gap = std::min(text.find("::"), text.size());
  const auto front = numbers_in<uint16_t>(text.substr(0, gap), ':', 16);
  const auto back = numbers_in<uint16_t>(text.substr(std::min(gap + 2, text.size())), ':', 16);
  Ipv6 groups{};
  if (!front || !back || front->size() + back->size() > groups.size()) return std::nullopt;
  std::ranges::copy(*front, groups.begin());
  std::ranges::copy_backward(*back, groups.end());
  return groups;
}

Reach reach_of_ipv4(const Ipv4& address) {
  const auto within = [&](int first, int least, int most) {
    return address[0] == first && address[1] >= least && address[1] <= most;
  };
  if (address[0] == 127 || address[0] == 0) return Reach::this_pc;
  const bool home = address[0] == 10 || within(172, 16, 31) || within(192, 168, 168);
  const bool link_local = within(169, 254, 254);
  const bool carrier_grade_nat = within(100, 64, 127);
  return home || link_local || carrier_grade_nat ? Reach::this_network : Reach::anybody;
}

Reach reach_of_ipv6(const Ipv6& address) {
  if (std::ranges::all_of(address.begin(), address.begin() + 5, [](uint16_t group) { return group == 0; })) {
    if (address[5] != 0xFFFF) return Reach::this_pc;
    return reach_of_ipv4({static_cast<uint8_t>(address[6] >> 8), static_cast<uint8_t>(address[6])});
  }
  // Only 2000::/3 is routed on the internet.
  return address[0] >> 13 == 1 ? Reach::anybody : Reach::this_network;
}

Reach reach_of_name(const std::string& name) {
  if (name == "localhost" || name.ends_with(".localhost")) return Reach::this_pc;
  constexpr std::array endings = {".local", ".localdomain", ".lan",     ".home",     ".home.arpa",
                                  ".corp",  ".internal",    ".private", ".intranet", ".fritz.box"};
  const bool local = std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
  return local || name.find('.') == std::string::npos ? Reach::this_network : Reach::anybody;
}

}  // namespace

Reach reach_of(const std::string& origin) {
  const std::string host = host_of(origin);
  const size_t colon = host.rfind(':');
  // An IPv6 address may end in an IPv4 address, which then decides.
  if (const std::optional<Ipv4> address = read_ipv4(host.substr(colon + 1))) return reach_of_ipv4(*address);
  if (colon == std::string::npos) return reach_of_name(host);
  return reach_of_ipv6(read_ipv6(host).value_or(Ipv6{}));
}

std::string reach_name(Reach reach) {
  constexpr std::array names = {"this_pc", "this_network", "anybody"};
  return names.at(static_cast<size_t>(reach));
}

}  // namespace lullwork
