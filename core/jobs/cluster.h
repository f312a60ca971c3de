// A cluster is a group of similar documents, whose rows train one expert.
#pragma once

#include <string>

#include "core/jobs/rows.h"

namespace lullwork {

struct Cluster {
  Rows training;
  // These rows of the same cluster are held out of training, and stay with the owner.
  Rows check;
  // These words are far more common in this cluster than in the others.
  std::vector<std::string> words;
};

struct Clustering {
  Hash router;
  std::vector<Cluster> clusters;
};

}  // namespace lullwork
