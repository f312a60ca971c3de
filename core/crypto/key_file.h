// These functions read and write the file that holds a key. Only its user may read that file.
#pragma once

#include "core/base/files/files.h"
#include "core/base/hex_id.h"

namespace lullwork {

enum class KeyProtection : uint8_t {
  // A copy of the file works on any PC.
  portable,
  // The key is also encrypted for this user, where the system can do that.
  on_this_pc
};

struct StoredKey {
  PublicKey public_key;
  std::string seed;
};

StoredKey read_key_file(const Path& path);
void write_key_file(const Path& path, const StoredKey& key, KeyProtection protection);

}  // namespace lullwork
