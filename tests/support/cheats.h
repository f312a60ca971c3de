// The ways in which a volunteer can misbehave, for tests of the checks that must catch them.
#pragma once

#include <functional>

#include "core/jobs/job.h"

namespace lullwork {

enum class Cheat : uint8_t {
  none,
  zeros,
  noise,
  too_large,
  flipped,
  one_huge_weight,
  copy,
  update_sent_back,
  wrong_data,
  half_steps
};

struct CheatsMeans {
  // Each gives a coded delta.
  std::function<std::string(const TrainJob&)> train;
  std::function<std::string()> anothers_delta;
  std::function<std::string()> last_update;
};

// Equal jobs give equal deltas, so two cheats of a kind agree with each other.
std::string delta_by(Cheat cheat, const TrainJob& job, const CheatsMeans& means);

}  // namespace lullwork
