// These are the ways in which a volunteer can cheat. Tests use them to show that the project's checks catch each one.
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

struct DeltaSources {
  // Each function returns an encoded delta.
  std::function<std::string(const TrainJob&)> train;
  std::function<std::string()> anothers_delta;
  std::function<std::string()> last_update;
};

// Returns the delta that this cheat would send. Equal jobs give equal deltas, so two cheats of one kind agree.
std::string delta_by(Cheat cheat, const TrainJob& job, const DeltaSources& sources);

}  // namespace lullwork
