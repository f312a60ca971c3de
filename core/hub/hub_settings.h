// Reads the hub's settings from the environment variables that Hugging Face's own tools read.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// Returns the hub's address, with no slash at its end.
std::string hub_endpoint();
// Returns the user's access token, or an empty text if there is none. Never show the token.
std::string hub_token();
bool hub_is_offline();

// Lullwork only reads the first of these caches, and downloads into the second.
Path hugging_face_cache();
Path own_model_cache();

}  // namespace lullwork
