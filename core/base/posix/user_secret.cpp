// A keyring would keep a volunteer without a desktop from starting, so on POSIX only a file's mode protects a secret.
#include "core/base/user_secret.h"

namespace lullwork {

std::optional<std::string> protect_for_user(std::string_view /*secret*/) { return std::nullopt; }

std::optional<std::string> unprotect_for_user(std::string_view /*protected_bytes*/) { return std::nullopt; }

}  // namespace lullwork
