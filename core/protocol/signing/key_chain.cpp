#include "core/protocol/signing/key_chain.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

constexpr std::string_view endorsement_type = "successor";

Json endorsements_to_json(const KeyChain& succession) {
  Json json = Json::array();
  for (const std::string& envelope : succession.endorsements) json.push_back(Json::parse(envelope));
  return json;
}

void extend(KeyChain& succession, const std::string& envelope) {
  const auto [signer, json] = open_envelope(envelope, endorsement_type, succession.name());
  std::string key = hex_field(json, "key");
  if (signer != succession.current()) fail("A key of the project is not endorsed by the one before it.");
  if (std::ranges::count(succession.keys, key) > 0) fail("A key that the project has given up cannot come back.");
  succession.keys.push_back(std::move(key));
  succession.endorsements.push_back(envelope);
}

KeyChain succession_field(const Json& json, const std::string& name) {
  KeyChain succession{.keys = {name}};
  for (const Json& envelope : array_field(json, "succession", max_rotations)) extend(succession, to_text(envelope));
  return succession;
}

}  // namespace

Invite KeyChain::invite_at(std::string origin) const {
  return {.origin = std::move(origin), .project_key = name(), .current_key = keys.size() > 1 ? current() : ""};
}

std::string encode_succession(const KeyChain& succession) {
  return versioned_text({{"project", succession.name()}, {"succession", endorsements_to_json(succession)}});
}

KeyChain decode_succession(std::string_view body, const std::string& name) {
  const Json json = parse_versioned(body, "succession of keys");
  if (hex_field(json, "project") != name) fail("The succession of keys belongs to another project.");
  return succession_field(json, name);
}

KeyChain load_succession(const Path& file) {
  const std::string current = SigningKey::load(file).public_key();
  try {
    const Json json = parse_json_object(read_file(file), "key file");
    if (!has_field(json, "project")) return {.keys = {current}};
    KeyChain succession = succession_field(json, hex_field(json, "project"));
    if (succession.current() != current) fail("Its succession leads to another key.");
    return succession;
  } catch (const Error& error) {
    fail("Cannot use the key in {}. {} Restore it from a backup.", file.string(), error.what());
  }
}

KeyChain rotate_key(const Path& file) {
  KeyChain succession = load_succession(file);
  if (succession.endorsements.size() == max_rotations)
    fail("The key in {} has been rotated {} times, which is the limit.", file.string(), max_rotations);
  const SigningKey next = SigningKey::generate();
  extend(succession, seal(SigningKey::load(file), endorsement_type, succession.name(), {{"key", next.public_key()}}));
  Json json = parse_json_object(read_file(file), "key file");
  json.update({{"public", next.public_key()},
               {"secret", to_hex(next.seed())},
               {"project", succession.name()},
               {"succession", endorsements_to_json(succession)}});
  write_file_durably(file, to_text(json, 2) + "\n", Readers::only_this_user);
  return succession;
}

std::string signer_of(std::string_view envelope) {
  try {
    return hex_field(parse_json_object(envelope, "message"), "key");
  } catch (const Error&) {
    return {};
  }
}

std::string under_key(const SigningKey& key, std::string_view type, const std::string& envelope) {
  const std::string signer = signer_of(envelope);
  if (signer == key.public_key()) return envelope;
  return seal(key, type, key.public_key(), open_from_project(envelope, type, signer));
}

}  // namespace lullwork
