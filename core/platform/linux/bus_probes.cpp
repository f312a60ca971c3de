#include "core/platform/linux/bus_probes.h"

#include "core/platform/linux/processes.h"

namespace lullwork {
namespace {

constexpr BusObject mutter{"org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core",
                           "org.gnome.Mutter.IdleMonitor"};
constexpr BusObject game_mode{"com.feralinteractive.GameMode", "/com/feralinteractive/GameMode",
                              "com.feralinteractive.GameMode"};
constexpr BusObject upower{"org.freedesktop.UPower", "/org/freedesktop/UPower", "org.freedesktop.UPower"};
constexpr BusObject network_manager{"org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager",
                                    "org.freedesktop.NetworkManager"};

}  // namespace

std::optional<double> mutter_idle_seconds(Bus& bus) {
  const auto milliseconds = bus.call(mutter, "GetIdletime").number();
  if (!milliseconds || *milliseconds < 0) return std::nullopt;
  return static_cast<double>(*milliseconds) / 1000;
}

std::vector<DetectedGame> game_mode_games(Bus& bus) {
  if (bus.property(game_mode, "ClientCount").number().value_or(0) <= 0) return {};
  std::vector<DetectedGame> games;
  for (const int64_t id : bus.call(game_mode, "ListGames").leading_numbers()) {
    games.push_back({DetectedGame::Kind::game_mode, read_process(id).program});
  }
  // Early versions of GameMode count their games but do not list them.
  if (games.empty()) games.push_back({DetectedGame::Kind::game_mode, ""});
  return games;
}

std::optional<bool> upower_on_battery(Bus& bus) {
  const auto on_battery = bus.property(upower, "OnBattery").number();
  return on_battery ? std::optional(*on_battery != 0) : std::nullopt;
}

bool network_is_metered(Bus& bus) {
  constexpr int64_t yes = 1;
  // NetworkManager guesses that a phone's hotspot is metered, for example.
  constexpr int64_t guessed_yes = 3;
  const int64_t metered = bus.property(network_manager, "Metered").number().value_or(0);
  return metered == yes || metered == guessed_yes;
}

}  // namespace lullwork
