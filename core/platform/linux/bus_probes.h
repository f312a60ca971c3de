// Each of these probes takes its reading from one D-Bus service.
#pragma once

#include "core/platform/linux/bus.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

// These two need the session bus.
std::optional<double> mutter_idle_seconds(Bus& bus);
std::vector<DetectedGame> game_mode_games(Bus& bus);

// These two need the system bus.
std::optional<bool> upower_on_battery(Bus& bus);
bool network_is_metered(Bus& bus);

}  // namespace lullwork
