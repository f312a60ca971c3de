// This function lets a volunteer go on after its history was damaged.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// A damaged history is moved aside, and a new one takes over its projects if they can be read. Returns what to tell the
// user, or "" if the history is intact. The caller must hold the home folder's lock.
std::string rescue_history(const Path& file);

}  // namespace lullwork
