// The noise of evolution strategies, and the update that is made of it. Every machine gets the same bits from both.
#pragma once

#include "core/tensors/tensor_set.h"

namespace lullwork {

constexpr int64_t max_noise_pairs = 4096;

// Adds `size` to each weight or takes it away, by a sign that depends on the seed, the pair, the name and the place
// alone.
void add_noise(Tensor& tensor, std::string_view name, uint64_t seed, int64_t pair, float size);

struct EsUpdate {
  uint64_t seed = 0;
  // Of a weight whose noise agrees with every pair, if each pair were the best against the worst.
  float rate = 0;
  // For each pair, with its noise added and then taken away. Lower is better, and only their order counts.
  std::vector<float> scores;

  bool operator==(const EsUpdate&) const = default;
};

bool is_nudge(std::string_view update);
std::string encode_nudge(const EsUpdate& nudge);
EsUpdate decode_nudge(std::string_view bytes);
constexpr int64_t nudge_bytes(int64_t pairs) { return 24 + (8 * pairs); }

// Sums in integers, and then makes one fp32 product and one addition a weight.
void apply_nudge(const EsUpdate& nudge, std::string_view name, Tensor& tensor);

}  // namespace lullwork
