// Reads and writes prompts together with the answers that a model has generated for them. One format serves for a
// shard of prompts, for a volunteer's result, and for the rollouts that are verified, trained on or stored.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

// A rollout is one answer to a prompt.
struct Rollout {
  // This says which of the prompt's samples it is, and so which noise it was sampled with.
  int64_t index = 0;
  // The ids include the token that ended the answer, if one did.
  std::vector<uint32_t> ids;
  // Each id has its log-probability under the model that generated it. They are stored to the nearest 1/1024.
  std::vector<float> log_probs;
  float reward = 0;

  bool operator==(const Rollout&) const = default;
};

struct RolloutGroup {
  // The number counts the prompts that a project has handed out before this one.
  int64_t number = 0;
  std::vector<uint32_t> prompt;
  std::vector<Rollout> rollouts;

  // Counts the tokens that pass through the model if each rollout is read together with the prompt.
  int64_t tokens() const;
  bool operator==(const RolloutGroup&) const = default;
};

struct Rollouts {
  // The origin keeps equal contents from different sources apart, so that deleting one blob cannot delete the other.
  int64_t origin = 0;
  std::vector<RolloutGroup> groups;

  bool operator==(const Rollouts&) const = default;
};

// Returns the largest size of a blob with these totals. `tokens` counts both the prompts and the answers.
int64_t max_rollouts_bytes(int64_t groups, int64_t rollouts, int64_t tokens);

std::string encode_rollouts(const Rollouts& rollouts);
// Throws an Error if the bytes are malformed, or hold an id that is not below `vocabulary`.
Rollouts decode_rollouts(std::string_view bytes, int64_t vocabulary = INT32_MAX);

}  // namespace lullwork
