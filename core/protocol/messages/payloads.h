// These functions make and open signed envelopes, and convert the JSON that several messages share. They are internal
// to core/protocol.
#pragma once

#include <utility>

#include "core/base/enum_names.h"
#include "core/base/json.h"
#include "core/crypto/ed25519.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

constexpr int protocol_version = 1;
constexpr size_t max_reason_bytes = 4096;

std::string versioned_text(Json json);
Json parse_versioned(std::string_view text, std::string_view what);

// Returns the bytes that a message's signature covers.
std::string signed_bytes(std::string_view type, std::string_view payload);

// Signs the payload as a message of this type about this project.
std::string sign_envelope(const SigningKey& key, std::string_view type, const PublicKey& project, Json payload);

// Returns the signer and the payload. It checks the signature before it reads the payload.
std::pair<PublicKey, Json> open_envelope(std::string_view envelope, std::string_view type, const PublicKey& project);
// Opens an envelope that only the project may sign. Such a message names the project by its current key, so pass that
// key as `project`.
Json open_from_project(std::string_view envelope, std::string_view type, const PublicKey& project);

// Reads one of the enums in states.h. A name that this Lullwork does not know is not an error.
template <NamedEnum State>
State state_field(const Json& json, const char* key) {
  return enum_or_unknown<State>(text_field(json, key));
}

Json blob_to_json(const BlobRef& blob);
BlobRef blob_from_json(const Json& json);

}  // namespace lullwork
