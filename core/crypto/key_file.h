// The file in which a key is kept, readable by its user alone.
#pragma once

#include "core/base/files/files.h"
#include "core/base/hex_id.h"

namespace lullwork {

enum class Keeping : uint8_t {
  // A copy works on any PC.
  portable,
  // Also encrypted for this user, where the system can do that.
  on_this_pc
};

struct StoredKey {
  // In hexadecimal.
  PublicKey public_key;
  std::string seed;
};

StoredKey read_key_file(const Path& path);
void write_key_file(const Path& path, const StoredKey& key, Keeping keeping);

}  // namespace lullwork
