// Sorts the training data into clusters of equal size, without labels.
#pragma once

#include "core/corpus/preparing/split.h"
#include "core/corpus/tokenized_corpus.h"
#include "core/tensors/router.h"

namespace lullwork::clustering {

struct ClusteredSubset {
  preparing::TokenSubset training;
  // This data is of the same kind, and is kept for evaluating the cluster's expert.
  preparing::TokenSubset check;
  std::vector<std::string> words;
};

struct Clustered {
  Router router;
  std::vector<ClusteredSubset> clusters;
};

// Learns the projection and the centres from a bounded sample, and then assigns all the other passages.
Clustered cluster_subset(const preparing::TokenStore& store, const preparing::TokenSubset& subset,
                         const Tokenizer& tokenizer, const ClusterConfig& config, const ShardConfig& shards,
                         const ProgressObserver& observer);

}  // namespace lullwork::clustering
