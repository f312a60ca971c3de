// An AggregateJob averages deltas, weighted by their tokens, and takes one step of the outer optimiser. It produces the
// blobs "update", "weights", "momentum" and "residual".
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct WeightedDelta {
  Hash blob;
  int64_t tokens = 0;
  // The scale is below 1 for a delta that is clipped because its norm is too large.
  double scale = 1;

  bool operator==(const WeightedDelta&) const = default;
};

struct AggregateJob {
  static constexpr const char* kind = "fold";
  static constexpr RunBy run_by = RunBy::owner;

  Hash weights;
  // These blobs hold the outer optimiser's state. An absent blob stands for zeros.
  std::optional<Hash> momentum_blob;
  std::optional<Hash> residual_blob;
  std::vector<WeightedDelta> deltas;
  // These are the outer optimiser's learning rate and momentum coefficient.
  double rate = 0;
  double momentum = 0;
  // If false, the job does not produce the blobs "momentum" and "residual".
  bool keeps_state = true;

  Json to_json() const;
  static AggregateJob from_json(const Json& json);
  BlobSet inputs() const;
  bool operator==(const AggregateJob&) const = default;
};

}  // namespace lullwork
