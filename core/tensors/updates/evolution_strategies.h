// Evolution strategies perturb the weights with seeded noise, and make an update from the scores of the perturbed
// models. Every machine computes the same bits for both the noise and the update.
#pragma once

#include "core/tensors/tensor_set.h"

namespace lullwork {

constexpr int64_t max_noise_pairs = 4096;

// Adds `size` to each weight or subtracts it. The sign depends only on the seed, the pair, the tensor's name and the
// weight's index.
void add_noise(Tensor& tensor, std::string_view name, uint64_t seed, int64_t pair, float size);

struct EsUpdate {
  uint64_t seed = 0;
  // The learning rate bounds how far a weight moves. A weight would move this far if every pair held the best and the
  // worst score, and all pairs pushed it the same way.
  float rate = 0;
  // Each pair has two scores, the first with its noise added and the second with it subtracted. Lower is better, and
  // only the ranks of the scores count.
  std::vector<float> scores;

  bool operator==(const EsUpdate&) const = default;
};

// Tells an update of this format from a coded one, without validating it.
bool is_es_update(std::string_view bytes);
std::string encode_es_update(const EsUpdate& update);
EsUpdate decode_es_update(std::string_view bytes);
constexpr int64_t es_update_bytes(int64_t pairs) { return 24 + (8 * pairs); }

// Sums in integers, and then makes one fp32 multiplication and one addition a weight.
void apply_es_update(const EsUpdate& update, std::string_view name, Tensor& tensor);

}  // namespace lullwork
