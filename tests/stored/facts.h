// What this version reads out of a folder that make_fixtures wrote.
#pragma once

#include "core/base/files/files.h"
#include "core/base/json.h"

namespace lullwork {

// It opens all that is there, as a user's commands would.
Json facts_of(const Path& folder);

}  // namespace lullwork
