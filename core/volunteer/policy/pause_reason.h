// The reasons for which a device may not train, in the order in which they are told.
#pragma once

#include <cstdint>

namespace lullwork {

enum class PauseReason : uint8_t {
  none,
  unusable,
  switched_off,
  no_project,
  paused,
  battery,
  driver_gone,
  game,
  metered,
  data_cap,
  disk_full,
  too_hot,
  // "Always" skips these three.
  schedule,
  idleness_unknown,
  in_use
};

// Whether "always" would lift it, as starting a project by hand does for that project.
constexpr bool is_wait_for_lull(PauseReason hold) { return hold >= PauseReason::schedule; }

}  // namespace lullwork
