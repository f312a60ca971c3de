// A fingerprint summarises a result in a few kilobytes, which are enough to tell its norm and its cosine similarity
// with another result.
#pragma once

#include <span>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {

struct Fingerprint {
  // These hold the root mean square and the largest magnitude of each tensor, in the order of the tensors' names.
  // A result that has only scores keeps them in `norms`.
  std::vector<float> norms;
  std::vector<float> peaks;
  // The sketch is a random projection. Every tensor is scaled to norm 1 first, so that each weight counts equally.
  std::vector<float> sketch;
  // Two fingerprints describe the same tensors only if this is equal.
  uint32_t layout_id = 0;

  // Returns the root mean square of the tensors' norms.
  double norm() const;
  double peak() const;
};

// Only fingerprints that were made with the same secret can be compared. Whoever knows the secret can hide a change
// from the sketch.
Fingerprint fingerprint_of(const CodedDelta& delta, uint64_t secret);

// Each blob counts as one tensor, whose peak equals its norm, and has a segment of the sketch to itself.
Fingerprint fingerprint_of(const std::vector<PackedTensors>& blobs, uint32_t layout_id, uint64_t secret);

// The cosine similarity of two sketches equals that of their results to within about 0.03 x (1 - cosine^2).
double cosine_similarity(std::span<const float> first, std::span<const float> second);

std::string encode_fingerprint(const Fingerprint& fingerprint);
Fingerprint decode_fingerprint(std::string_view text);

}  // namespace lullwork
