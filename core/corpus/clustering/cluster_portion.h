// Sorts the training data into clusters of equal size, without labels.
#pragma once

#include "core/corpus/prepare.h"
#include "core/corpus/preparing/split.h"
#include "core/tensors/router.h"

namespace lullwork::clustering {

struct ClusteredPortion {
  preparing::Portion training;
  preparing::Portion check;
  std::vector<std::string> words;
};

struct Clustered {
  Router router;
  std::vector<ClusteredPortion> clusters;
};

// It learns from a bounded sample, and then deals out all the rest.
Clustered cluster_portion(const preparing::TokenStore& store, const preparing::Portion& portion,
                          const Tokenizer& tokenizer, const ClusterPlan& plan, const ShardPlan& shards,
                          const CorpusWatch& watch);

}  // namespace lullwork::clustering
