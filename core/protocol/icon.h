// A project may have an icon, which is a small PNG file. These limits are checked before any decoder sees it.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/files/files.h"

namespace lullwork {

constexpr std::string_view icon_route = "/v1/icon";
constexpr int64_t max_icon_bytes = 64'000;
constexpr int64_t max_icon_side = 512;

// Throws an Error that names the cause unless the bytes begin as a PNG file does, and keep to the limits.
void require_icon(std::string_view bytes);
// Reads a file and checks it in the same way.
std::string read_icon(const Path& file);

}  // namespace lullwork
