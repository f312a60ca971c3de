// A timer device speaks the real protocol, and moves every blob but the model. In place of computing, it takes as long
// as a GPU would, and makes up a result of the real size.
#pragma once

#include <atomic>

#include "core/base/clock.h"
#include "core/protocol/invite.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// A timer generates this many tokens a second. It trains and verifies faster, since those take whole rows at once.
constexpr double timer_generating_speed = 1000;
constexpr double timer_training_speed = 4 * timer_generating_speed;
constexpr double timer_verifying_speed = 12 * timer_generating_speed;

// All devices add to these sums, which are in seconds unless their names say otherwise.
struct CrowdTimes {
  std::atomic<double> online = 0;
  std::atomic<double> generating = 0;
  std::atomic<double> training = 0;
  std::atomic<double> verifying = 0;
  std::atomic<int64_t> generated_tokens = 0;
  std::atomic<int64_t> verified_tokens = 0;
  std::atomic<int64_t> errors = 0;
};

// Works until it is asked to stop. `scratch` is a folder of its own.
void run_timer_device(const Invite& invite, const Tokenizer& tokenizer, const Path& scratch, CrowdTimes& times,
                      const std::stop_token& stop);

}  // namespace lullwork
