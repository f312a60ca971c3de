// These functions have the system encrypt a secret so that only this user on this PC can read it again.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

// Returns nothing on a system that has no such service.
std::optional<std::string> protect_for_user(std::string_view secret);
// Returns nothing if the bytes are damaged, or were protected for another user or on another system.
std::optional<std::string> unprotect_for_user(std::string_view protected_bytes);

}  // namespace lullwork
