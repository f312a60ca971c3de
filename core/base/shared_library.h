// Code that is loaded only when it is needed.
#pragma once

#include "core/base/files.h"

namespace lullwork {

// The address of a function with C linkage. Its library stays loaded until the process ends.
void* load_function(const Path& library, const char* name);

}  // namespace lullwork
