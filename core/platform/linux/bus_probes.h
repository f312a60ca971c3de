// The readings that are one question to a D-Bus service.
#pragma once

#include "core/platform/linux/bus.h"
#include "core/platform/pc_watcher.h"

namespace lullwork {

// On the session bus.
std::optional<double> mutter_idle_seconds(Bus& bus);
std::vector<GameSign> game_mode_games(Bus& bus);

// On the system bus.
std::optional<bool> upower_on_battery(Bus& bus);
bool network_is_metered(Bus& bus);

}  // namespace lullwork
