// Bytes that the system encrypts so that only this user on this PC can read them again.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lullwork {

// Nothing on a system that has no such service.
std::optional<std::string> protect_for_user(std::string_view secret);
// Nothing if they are damaged, or were protected for somebody else or on another system.
std::optional<std::string> unprotect_for_user(std::string_view protected_bytes);

}  // namespace lullwork
