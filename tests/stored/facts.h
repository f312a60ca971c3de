// The facts of a fixture are what this version of Lullwork reads from a folder that make_fixtures wrote.
#pragma once

#include "core/base/files/files.h"
#include "core/base/json.h"

namespace lullwork {

// Opens everything in the folder, as a user's commands would.
Json facts_of(const Path& folder);

}  // namespace lullwork
