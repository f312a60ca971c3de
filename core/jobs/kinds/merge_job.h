// A MergeJob computes the tensors of a model that has a blend, and produces them as the blob "weights".
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct MergeJob {
  static constexpr const char* kind = "merge";
  static constexpr RunBy run_by = RunBy::owner;

  ModelRef model;

  Json to_json() const;
  static MergeJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(model); }
  bool operator==(const MergeJob&) const = default;
};

}  // namespace lullwork
