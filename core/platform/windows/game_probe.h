// This probe finds Steam's running game, a window that fills its screen, and the user's listed programs.
#pragma once

#include "core/platform/pc_watcher.h"

namespace lullwork {

std::vector<DetectedGame> find_games(const std::vector<std::string>& listed);

}  // namespace lullwork
