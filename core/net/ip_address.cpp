#include "core/net/ip_address.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <vector>

namespace lullwork {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr IpAddress mapped_prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

// Appends the number in `width` bytes. Returns false unless the whole text is a number that fits.
bool append_digits(Bytes& bytes, std::string_view digits, int base, size_t width) {
  uint64_t number = 0;
  const char* const end = std::to_address(digits.end());
  if (std::from_chars(std::to_address(digits.begin()), end, number, base) != std::from_chars_result{end, std::errc()})
    return false;
  for (size_t left = width; left > 0; --left) bytes.push_back(static_cast<uint8_t>(number >> (8 * (left - 1))));
  return number >> (8 * width) == 0;
}

// Each of up to four parts may be decimal, octal or hexadecimal, and the last fills the bytes that are left.
bool append_ipv4(Bytes& bytes, std::string_view text) {
  const std::vector<std::string_view> parts = parts_of(text, '.');
  if (parts.empty() || parts.size() > 4) return false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool hexadecimal = parts[i].starts_with("0x");
    const int other_base = parts[i].starts_with('0') ? 8 : 10;
    if (!append_digits(bytes, parts[i].substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : other_base,
                       i + 1 == parts.size() ? 4 - i : 1))
      return false;
  }
  return true;
}

bool append_groups(Bytes& bytes, std::string_view text) {
  return std::ranges::all_of(parts_of(text, ':'), [&](std::string_view group) {
    return group.find('.') == std::string_view::npos ? append_digits(bytes, group, 16, 2) : append_ipv4(bytes, group);
  });
}

}  // namespace

std::optional<IpAddress> read_ip_address(std::string_view host) {
  IpAddress address{};
  Bytes front;
  Bytes back;
  if (host.find(':') == std::string_view::npos) {
    address = mapped_prefix;
    if (!append_ipv4(back, host)) return std::nullopt;
  } else {
    const size_t gap = std::min(host.find("::"), host.size());
    if (!append_groups(front, host.substr(0, gap)) || !append_groups(back, host.substr(std::min(gap + 2, host.size()))))
      return std::nullopt;
    const size_t given = front.size() + back.size();
    if (gap == host.size() ? given != address.size() : given >= address.size()) return std::nullopt;
  }
  std::ranges::copy(front, address.begin());
  std::ranges::copy_backward(back, address.end());
  return address;
}

bool is_ipv4(const IpAddress& address) { return std::equal(address.begin(), address.end() - 4, mapped_prefix.begin()); }

}  // namespace lullwork
