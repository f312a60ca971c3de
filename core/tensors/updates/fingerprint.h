// A delta in a few kilobytes: enough to tell its size, and how alike it is to another.
#pragma once

#include <span>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {

struct Fingerprint {
  // Of each tensor, in the order of their names: the root mean square, and the largest magnitude.
  std::vector<float> sizes;
  std::vector<float> peaks;
  // A random projection, with every tensor brought to size 1 first, so that each weight counts alike.
  std::vector<float> sketch;
  // Only those of one kind stand for the same tensors.
  uint32_t kind = 0;

  // The root mean square of the sizes.
  double size() const;
  double peak() const;
};

// Only fingerprints with one secret can be compared. Whoever knows it can hide a change from the sketch.
Fingerprint fingerprint_of(const CodedDelta& delta, uint64_t secret);

// Each blob counts as one tensor, whose peak is its size, and has a stretch of the sketch to itself.
Fingerprint fingerprint_of(const std::vector<PackedTensors>& blobs, uint32_t kind, uint64_t secret);

// The cosine of the two sketches, which is that of what they stand for to within about 0.03 x (1 - cosine^2).
double cosine_similarity(std::span<const float> first, std::span<const float> second);

std::string encode_fingerprint(const Fingerprint& fingerprint);
Fingerprint decode_fingerprint(std::string_view text);

}  // namespace lullwork
