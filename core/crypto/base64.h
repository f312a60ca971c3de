// These functions write Base64, in which TLS pins and web pages give hashes.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

std::string to_base64(std::string_view bytes);

std::string sha256_in_base64(std::string_view bytes);

}  // namespace lullwork
