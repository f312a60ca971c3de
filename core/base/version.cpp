#include "core/base/version.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

namespace lullwork {
namespace {

std::optional<std::array<uint32_t, 3>> parts_of(std::string_view text) {
  std::array<uint32_t, 3> parts{};
  for (uint32_t& part : parts) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), part);
    if (error != std::errc()) break;
    text.remove_prefix(end - text.data());
    if (text.empty()) return parts;
    if (text.front() != '.') break;
    text.remove_prefix(1);
  }
  return std::nullopt;
}

}  // namespace

std::string this_version() { return LULLWORK_VERSION; }

std::string download_page() { return LULLWORK_DOWNLOAD_PAGE; }

std::string built_in_project_list() { return LULLWORK_PROJECT_LIST; }

std::string version_file_address() { return LULLWORK_VERSION_FILE; }

bool is_version(std::string_view text) { return parts_of(text).has_value(); }

bool is_older(std::string_view version, std::string_view than) { return parts_of(version) < parts_of(than); }

}  // namespace lullwork
