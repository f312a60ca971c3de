// What the user's environment says about the hub, in the variables that Hugging Face's own tools read.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// With no slash at its end.
std::string hub_endpoint();
// Empty if there is none. Never show it.
std::string hub_token();
bool hub_is_offline();

// Lullwork only reads the first, and downloads into the second.
Path hugging_face_cache();
Path own_model_cache();

}  // namespace lullwork
