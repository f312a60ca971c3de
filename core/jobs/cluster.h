// Documents that are alike, as the rows of one expert.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

struct Cluster {
  Rows training;
  // Of the same kind, and not trained on. They stay with the owner.
  Rows check;
  // Far more common here than in the other clusters.
  std::vector<std::string> words;
};

struct Clustering {
  // The hash of the router.
  Hash router;
  std::vector<Cluster> clusters;
};

}  // namespace lullwork
