// HMAC-SHA-256, with which requests to an S3 store are signed.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// The 32 bytes themselves.
std::string hmac_sha256(std::string_view key, std::string_view message);

}  // namespace lullwork
