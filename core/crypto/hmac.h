// Requests to an S3 store are signed with HMAC-SHA-256.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

// Returns the 32 raw bytes, not hexadecimal digits.
std::string hmac_sha256(std::string_view key, std::string_view message);

}  // namespace lullwork
