// A volunteer for projects that generate text. It speaks the real protocol, and cheats as its script says.
#pragma once

#include "core/base/enum_names.h"
#include "tests/support/volunteers/scripted_volunteer.h"

namespace lullwork {

enum class RolloutCheat : uint8_t {
  none,
  other_model,
  cheaper_model,
  edited_token,
  early_stop,
  hand_picked,
  lazy_verifier
};
constexpr auto enum_names(RolloutCheat /*tag*/) {
  return std::array{"none",          "another model",        "a 4-bit model",  "an edited token",
                    "an early stop", "a hand-picked sample", "a lazy verifier"};
}

struct RolloutScript {
  RolloutCheat cheat = RolloutCheat::none;
  // If true, the volunteer stays honest until it is trusted.
  bool is_turncoat = false;
  // The cheaper model is that of this project, which must hold the same model in 4 bits.
  Path quantised_project;
  std::string precision;
  // The volunteer waits this long after each unit.
  double rest_seconds = 0;
};

// Works until the project finishes, turns the volunteer away, or asks it to stop.
WorkRecord run_rollout_volunteer(const Invite& invite, const RolloutScript& script, const std::stop_token& stop = {});

}  // namespace lullwork
