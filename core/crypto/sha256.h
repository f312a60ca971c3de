// SHA-256 in lower-case hexadecimal, which names every blob.
#pragma once

#include "core/base/files/files.h"
#include "core/base/hex_id.h"

namespace lullwork {

Hash sha256(std::string_view bytes);
Hash sha256_of_file(const Path& path);

}  // namespace lullwork
