// These functions compute the SHA-256 hashes that name every blob.
#pragma once

#include "core/base/files/files.h"
#include "core/base/hex_id.h"

namespace lullwork {

Hash sha256(std::string_view bytes);
Hash sha256_of_file(const Path& path);

}  // namespace lullwork
