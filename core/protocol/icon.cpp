#include "core/protocol/icon.h"

#include "core/base/error.h"

namespace lullwork {

void require_icon(std::string_view bytes) {
  using namespace std::string_view_literals;
  // The signature is always followed by the header chunk, which begins with the width and the height.
  constexpr std::string_view opening = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR"sv;
  if (!bytes.starts_with(opening) || bytes.size() < opening.size() + 8) fail("An icon must be a PNG file.");
  if (std::ssize(bytes) > max_icon_bytes) fail("An icon may take {} at most.", as_size(max_icon_bytes));
  for (const size_t offset : {opening.size(), opening.size() + 4}) {
    int64_t side = 0;
    for (const char byte : bytes.substr(offset, 4)) side = (side * 256) + static_cast<uint8_t>(byte);
    if (side < 1 || side > max_icon_side) fail("An icon may be {0} by {0} pixels at most.", max_icon_side);
  }
}

std::string read_icon(const Path& file) {
  try {
    if (size_or_zero(file) > max_icon_bytes) fail("An icon may take {} at most.", as_size(max_icon_bytes));
    std::string bytes = read_file(file);
    require_icon(bytes);
    return bytes;
  } catch (const Error& error) {
    fail("Cannot use {}. {}", file.string(), error.what());
  }
}

}  // namespace lullwork
