// Lets a volunteer go on after its history was damaged, and loses nothing that could still be read.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

// A damaged history is moved aside, and a new one takes over its projects if they can be read. Returns what to tell the
// volunteer, which is empty for a sound one. Hold the folder's lock.
std::string rescue_history(const Path& file);

}  // namespace lullwork
