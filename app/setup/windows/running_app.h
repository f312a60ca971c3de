// The installer closes the app before it replaces the app's files.
#pragma once

#include <cstdint>

#include "core/base/files/files.h"

namespace lullwork {

enum class ClosedApp : uint8_t { none, hidden, visible };

// Asks each lullwork-desktop.exe of this folder to quit, as its own Quit does, and waits for it. One that hangs is
// ended.
ClosedApp close_running_app(const Path& folder);

}  // namespace lullwork
