// A PackJob joins blobs of rollouts into the one blob "pack", so that a project need not remember each of its units.
#pragma once

#include "core/jobs/job_kind.h"

namespace lullwork {

struct PackJob {
  static constexpr const char* kind = "pack";
  static constexpr RunBy run_by = RunBy::server;

  std::vector<Hash> parts;

  Json to_json() const;
  static PackJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(parts); }
  bool operator==(const PackJob&) const = default;
};

}  // namespace lullwork
