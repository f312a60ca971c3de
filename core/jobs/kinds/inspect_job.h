// An InspectJob exposes a model's numbers, so that they can be compared with another implementation's. It produces the
// score "loss" and the safetensors blobs "logits" and "gradients".
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct InspectJob {
  static constexpr const char* kind = "inspect";
  static constexpr RunBy run_by = RunBy::owner;

  ModelRef model;
  Rows rows;
  // TrainJob explains this.
  double preference_beta = 0;

  Json to_json() const;
  static InspectJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model, rows); }
  bool operator==(const InspectJob&) const = default;
};

}  // namespace lullwork
