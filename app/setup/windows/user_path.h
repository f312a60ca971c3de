// The user's PATH is edited here, because the installer's script would cut a long one short.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// Appends the folder to the user's PATH unless it is there, or removes it. All other entries stay as they are written.
void set_on_user_path(const Path& folder, bool wanted);

}  // namespace lullwork
