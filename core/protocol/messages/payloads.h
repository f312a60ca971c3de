// Signed envelopes and the JSON pieces that several messages share, for this room alone.
#pragma once

#include <nlohmann/json.hpp>
#include "core/base/json.h"
#include "core/crypto/ed25519.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

constexpr int protocol_version = 1;
constexpr size_t max_reason_bytes = 4096;

std::string versioned_text(Json json);
Json parse_versioned(std::string_view text, std::string_view what);

// What a signature covers.
std::string signed_bytes(std::string_view type, std::string_view payload);

// Signs the payload as a message of this type about this project.
std::string seal(const SigningKey& key, std::string_view type, const PublicKey& project, Json payload);

struct Opened {
  PublicKey signer;
  Json payload;
};

// Checks the signature before it reads the payload.
Opened open_envelope(std::string_view envelope, std::string_view type, const PublicKey& project);
// The same, for what only the project may sign. Such a message names it by its current key, which is `project`.
Json open_from_project(std::string_view envelope, std::string_view type, const PublicKey& project);

Json blob_to_json(const BlobRef& blob);
BlobRef blob_from_json(const Json& json);

}  // namespace lullwork
