// SHA-256 in lower-case hexadecimal, which names every blob.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

std::string sha256(std::string_view bytes);
std::string sha256_of_file(const Path& path);

}  // namespace lullwork
