// What the `average` method remembers between events.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lullwork {

struct AverageState {
  static constexpr int64_t open_lane = 0;

  // Rounds folded so far, which is also the index of the open one.
  int64_t round = 0;
  // In the rounds that are folded.
  int64_t steps_done = 0;
  int64_t folded_tokens = 0;
  // The whole project's, with its extensions and in whole steps.
  int64_t target_tokens = 0;
  // The target that the open round was laid out for. All of a round's units have the same steps and rates.
  int64_t round_target_tokens = 0;
  std::string weights;
  // Kept for one more round, for those still fetching it.
  std::optional<std::string> previous_weights;
  std::optional<std::string> momentum;
  std::optional<std::string> residual;

  // A lane is one row in each step of the round. Each holds the id of its unit. There are none after the last round.
  std::vector<int64_t> lanes;
  // Unit -> hash.
  std::map<int64_t, std::string> deltas;
  // When the round's first unit was offered.
  double opened = 0;
  double deadline = 0;
  bool folding = false;

  // When the owner's trainer last finished a job, and so turned to the next.
  double last_job_done = 0;
  double next_sample = 0;
};

std::string encode_state(const AverageState& state);
AverageState decode_average_state(const std::string& text);

}  // namespace lullwork
