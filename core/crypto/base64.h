// These functions write and read Base64, in which TLS pins give hashes, and pages and lists give pictures.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

std::string to_base64(std::string_view bytes);

// Throws an Error unless the text is exactly what to_base64() writes for some bytes.
std::string from_base64(std::string_view text);

std::string sha256_in_base64(std::string_view bytes);

}  // namespace lullwork
