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

Json endorsements_to_json(const KeyChain& chain) {
  Json json = Json::array();
  for (const std::string& envelope : chain.endorsements) json.push_back(Json::parse(envelope));
  return json;
}

void extend(KeyChain& chain, const std::string& envelope) {
  const auto [signer, json] = open_envelope(envelope, endorsement_type, chain.name());
  PublicKey key = key_field(json, "key");
  if (signer != chain.current()) fail("A key of the project is not endorsed by the one before it.");
  if (std::ranges::count(chain.keys, key) > 0) fail("A key that the project has given up cannot come back.");
  chain.keys.push_back(std::move(key));
  chain.endorsements.push_back(envelope);
}

KeyChain key_chain_field(const Json& json, const PublicKey& name) {
  KeyChain chain{.keys = {name}};
  for (const Json& envelope : array_field(json, "succession", max_rotations)) extend(chain, to_text(envelope));
  return chain;
}

}  // namespace

Invite KeyChain::invite_at(std::string origin) const {
  return {.origin = std::move(origin), .project_key = name(), .current_key = keys.size() > 1 ? current() : PublicKey()};
}

std::string encode_key_chain(const KeyChain& chain) {
  return versioned_text({{"project", chain.name()}, {"succession", endorsements_to_json(chain)}});
}

KeyChain decode_key_chain(std::string_view body, const PublicKey& name) {
  const Json json = parse_versioned(body, "succession of keys");
  if (key_field(json, "project") != name) fail("The succession of keys belongs to another project.");
  return key_chain_field(json, name);
}

KeyChain load_key_chain(const Path& file) {
  const PublicKey current = SigningKey::load(file).public_key();
  try {
    const Json json = parse_json_object(read_file(file), "key file");
    if (!has_field(json, "project")) return {.keys = {current}};
    KeyChain chain = key_chain_field(json, key_field(json, "project"));
    if (chain.current() != current) fail("Its succession leads to another key.");
    return chain;
  } catch (const Error& error) {
    fail("Cannot use the key in {}. {} Restore it from a backup.", file.string(), error.what());
  }
}

KeyChain rotate_key(const Path& file) {
  KeyChain chain = load_key_chain(file);
  if (chain.endorsements.size() == max_rotations)
    fail("The key in {} has been rotated {} times, which is the limit.", file.string(), max_rotations);
  const SigningKey next = SigningKey::generate();
  extend(chain, sign_envelope(SigningKey::load(file), endorsement_type, chain.name(), {{"key", next.public_key()}}));
  Json json = parse_json_object(read_file(file), "key file");
  json.update({{"public", next.public_key()},
               {"secret", to_hex(next.seed())},
               {"project", chain.name()},
               {"succession", endorsements_to_json(chain)}});
  write_file_durably(file, to_text(json, 2) + "\n", Readers::only_this_user);
  return chain;
}

PublicKey signer_of(std::string_view envelope) {
  try {
    return key_field(parse_json_object(envelope, "message"), "key");
  } catch (const Error&) {
    return {};
  }
}

std::string signed_again(const SigningKey& key, std::string_view type, const std::string& envelope) {
  const PublicKey signer = signer_of(envelope);
  if (signer == key.public_key()) return envelope;
  return sign_envelope(key, type, key.public_key(), open_from_project(envelope, type, signer));
}

}  // namespace lullwork
