// What the `average` method remembers between events.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace lullwork {

// All that training needs in order to go on from the start of a round.
struct RestorePoint {
  // Rounds folded so far, which is also the index of the open one.
  int64_t round = 0;
  // In the rounds that are folded.
  int64_t steps_done = 0;
  int64_t folded_tokens = 0;
  std::string weights;
  std::optional<std::string> momentum;
  std::optional<std::string> residual;
};

struct HeldDelta {
  std::string blob;
  // It is folded only if the round has nothing else, and then times this scale.
  bool doubted = false;
  double scale = 1;

  bool operator==(const HeldDelta&) const = default;
};

// An update that is folded and not yet published.
struct Candidate {
  // By unit.
  std::map<int64_t, HeldDelta> deltas;
  // The fold's outputs by name, once it is done.
  std::map<std::string, std::string> blobs;
  double loss = 0;
  // While culprits are sought: the loss with each unit's delta alone, and under unit 0 with none.
  std::map<int64_t, double> single_losses;
};

struct AverageState {
  static constexpr int64_t open_lane = 0;

  RestorePoint head;
  // Oldest first. The latest also serves those who are still fetching its weights.
  std::vector<RestorePoint> kept;
  // The whole project's, with its extensions and in whole steps.
  int64_t target_tokens = 0;
  // The target that the open round was laid out for. All of a round's units have the same steps and rates.
  int64_t round_target_tokens = 0;

  // A lane is one row in each step of the round. Each holds the id of its unit. There are none after the last round.
  std::vector<int64_t> lanes;
  std::set<int64_t> newcomers_units;
  // By unit.
  std::map<int64_t, HeldDelta> deltas;
  // When the round's first unit was offered.
  double opened = 0;
  double deadline = 0;
  // From when the round closes until its update is published.
  std::optional<Candidate> candidate;
  // Each happens once at most, so that no guard can stall a round.
  bool cut_again = false;
  bool searched = false;

  // Zero until the owner's trainer has been timed.
  int64_t trial_rows = 0;
  // The head's loss on those rows, and what the latest updates did to it.
  std::optional<double> trial_loss;
  std::vector<double> trial_changes;

  // When the owner's trainer last finished a job, and so turned to the next.
  double last_job_done = 0;
  double next_sample = 0;
};

std::string encode_state(const AverageState& state);
AverageState decode_average_state(const std::string& text);

}  // namespace lullwork
