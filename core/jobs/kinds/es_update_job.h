// An EsUpdateJob applies an evolution-strategies update. It produces the blobs "update", which is the encoded update,
// and "weights".
#pragma once

#include "core/jobs/job_kind.h"
#include "core/tensors/updates/evolution_strategies.h"

namespace lullwork {

struct EsUpdateJob {
  static constexpr const char* kind = "nudge";
  static constexpr RunBy run_by = RunBy::owner;

  Hash weights;
  EsUpdate update;

  Json to_json() const;
  static EsUpdateJob from_json(const Json& json);
  BlobSet inputs() const { return BlobSet::of(weights); }
  bool operator==(const EsUpdateJob&) const = default;
};

}  // namespace lullwork
