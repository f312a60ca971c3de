// These are the reasons for which a device may not train. If several apply, the user is told the first.
#pragma once

#include <cstdint>

namespace lullwork {

enum class PauseReason : uint8_t {
  none,
  unusable,
  switched_off,
  no_project,
  paused,
  chatting,
  battery,
  driver_gone,
  game,
  metered,
  data_cap,
  disk_full,
  too_hot,
  // The setting "always" skips these three.
  schedule,
  idleness_unknown,
  in_use
};

// Returns true if "always" would lift the reason. Starting a project by hand lifts it for that project.
constexpr bool is_waiting_for_idle(PauseReason reason) { return reason >= PauseReason::schedule; }

}  // namespace lullwork
