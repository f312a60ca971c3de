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

std::string seal(const SigningKey& key, std::string_view type, const std::string& project, Json payload) {
  payload["project"] = project;
  const std::string text = versioned_text(std::move(payload));
  return to_text({{"payload", text}, {"key", key.public_key()}, {"signature", key.sign(signed_bytes(type, text))}});
}

Opened open_envelope(std::string_view envelope, std::string_view type, const std::string& project) {
  const Json json = parse_json_object(envelope, type);
  if (!has_field(json, "signature") || !has_field(json, "key")) {
    throw Refusal(refused::unsigned_message, formatted("The {} is not signed.", type));
  }
  const std::string payload = text_field(json, "payload", max_payload_bytes);
  const std::string signer = text_field(json, "key");
  if (!signature_is_valid(signer, signed_bytes(type, payload), text_field(json, "signature"))) {
    throw Refusal(refused::bad_signature,
                  formatted("The signature of the {} is wrong: it was altered or forged.", type));
  }
  Opened opened{signer, parse_versioned(payload, type)};
  if (hex_field(opened.payload, "project") != project) {
    throw Refusal(refused::wrong_project, formatted("The {} belongs to another project.", type));
  }
  return opened;
}

Json open_from_project(std::string_view envelope, std::string_view type, const std::string& project) {
  Opened opened = open_envelope(envelope, type, project);
  if (opened.signer != project) {
    throw Refusal(refused::bad_signature, formatted("The signature of the {} is not the project's.", type));
  }
  return std::move(opened.payload);
}

Json blob_to_json(const BlobRef& blob) { return {{"hash", blob.hash}, {"bytes", blob.bytes}}; }

BlobRef blob_from_json(const Json& json) {
  return {hex_field(json, "hash"), integer_field(json, "bytes", 1, max_blob_bytes)};
}

}  // namespace lullwork
