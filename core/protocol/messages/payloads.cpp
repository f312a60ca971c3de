#include "core/protocol/messages/payloads.h"

#include <nlohmann/json.hpp>

#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

constexpr size_t max_payload_bytes = 8 << 20;
constexpr int64_t max_blob_bytes = int64_t{64} << 30;

}  // namespace

// The opening words keep a signature from passing for another type of message, or for TLS, which uses the same key.
std::string signed_bytes(std::string_view type, std::string_view payload) {
  return formatted("lullwork/{}\n{}", type, payload);
}

std::string versioned_text(Json json) {
  json["version"] = protocol_version;
  return to_text(json);
}

Json parse_versioned(std::string_view text, std::string_view what) {
  Json json = parse_json_object(text, what);
  require_version(what, integer_field(json, "version"), protocol_version);
  return json;
}

std::string sign_envelope(const SigningKey& key, std::string_view type, const PublicKey& project, Json payload) {
  payload["project"] = project;
  const std::string text = versioned_text(std::move(payload));
  return to_text({{"payload", text}, {"key", key.public_key()}, {"signature", key.sign(signed_bytes(type, text))}});
}

std::pair<PublicKey, Json> open_envelope(std::string_view envelope, std::string_view type, const PublicKey& project) {
  const Json json = parse_json_object(envelope, type);
  if (!has_field(json, "signature") || !has_field(json, "key")) {
    throw Refusal(RefusalCode::unsigned_message, formatted("The {} is not signed.", type));
  }
  const std::string payload = text_field(json, "payload", max_payload_bytes);
  PublicKey signer(text_field(json, "key"));
  if (!signature_is_valid(signer, signed_bytes(type, payload), text_field(json, "signature"))) {
    throw Refusal(RefusalCode::bad_signature,
                  formatted("The signature of the {} is wrong: it was altered or forged.", type));
  }
  Json fields = parse_versioned(payload, type);
  if (key_field(fields, "project") != project) {
    throw Refusal(RefusalCode::wrong_project, formatted("The {} belongs to another project.", type));
  }
  return {std::move(signer), std::move(fields)};
}

Json open_from_project(std::string_view envelope, std::string_view type, const PublicKey& project) {
  auto [signer, payload] = open_envelope(envelope, type, project);
  if (signer != project) {
    throw Refusal(RefusalCode::bad_signature, formatted("The signature of the {} is not the project's.", type));
  }
  return std::move(payload);
}

Json blob_to_json(const BlobRef& blob) { return {{"hash", blob.hash}, {"bytes", blob.bytes}}; }

BlobRef blob_from_json(const Json& json) {
  return {hash_field(json, "hash"), integer_field(json, "bytes", 1, max_blob_bytes)};
}

}  // namespace lullwork
