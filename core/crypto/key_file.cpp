#include "core/crypto/key_file.h"

#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/user_secret.h"

namespace lullwork {
namespace {

constexpr int key_file_version = 1;
constexpr size_t seed_bytes = 32;
constexpr size_t max_protected_digits = 8192;

std::string seed_in(const Json& json) {
  if (!has_field(json, "protected")) return from_hex(hex_field(json, "secret"));
  const auto seed = unprotect_for_user(from_hex(text_field(json, "protected", max_protected_digits)));
  if (!seed || seed->size() != seed_bytes) {
    fail(
        "Windows has encrypted it for one user on one PC, and it cannot be opened here. On that PC, back the identity "
        "up, and restore that backup here.");
  }
  return *seed;
}

}  // namespace

StoredKey read_key_file(const Path& path) {
  const std::string text = read_file(path);
  try {
    const Json json = parse_json_object(text, "key file");
    require_version("key file", integer_field(json, "version"), key_file_version);
    return {key_field(json, "public"), seed_in(json)};
  } catch (const Error& error) {
    fail("Cannot use the key in {}. {}", path.string(), error.what());
  }
}

void write_key_file(const Path& path, const StoredKey& key, KeyProtection protection) {
  const auto encrypted = protection == KeyProtection::on_this_pc ? protect_for_user(key.seed) : std::nullopt;
  const Json json = {{"version", key_file_version},
                     {"public", key.public_key},
                     {encrypted ? "protected" : "secret", to_hex(encrypted.value_or(key.seed))}};
  write_file_durably(path, to_text(json, 2) + "\n", Readers::only_this_user);
}

}  // namespace lullwork
