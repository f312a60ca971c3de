// A MeasureJob times training steps on made-up weights and rows. A volunteer runs one for itself, but takes none from
// a server. The job produces these scores:
// - "tokens_per_second" is the speed, scaled as if the device ran all the layers.
// - "optimiser_seconds" is the time that the optimisers take in each step.
// - "held_bytes" is the memory of the weights, the gradients and the optimisers.
// - "peak_gpu_bytes" is the most GPU memory that was in use.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct MeasureJob {
  static constexpr const char* kind = "measure";
  static constexpr RunBy run_by = RunBy::owner;

  ModelShape shape;
  // The passes are timed for at least this long.
  double seconds = 0.2;
  ModelPartition partition;
  // If true, the job times the generation of text instead, and produces only "tokens_per_second".
  bool generates = false;

  Json to_json() const;
  static MeasureJob from_json(const Json& json);
  static BlobSet inputs() { return {}; }
  bool operator==(const MeasureJob&) const = default;
};

}  // namespace lullwork
