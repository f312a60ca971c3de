// Cuts text into rows, packs conversations into others, shuffles them together, and stores them as shards.
#pragma once

#include "core/corpus/corpus_source.h"
#include "core/corpus/preparing/split.h"
#include "core/jobs/job.h"
#include "core/storage/blob_folder.h"

namespace lullwork::preparing {

struct ShardingOptions {
  // Each pass shifts the text's rows and repacks the conversations, so that repeated data appears in a different
  // context.
  int64_t passes = 1;
  int64_t rows_per_shard = INT64_MAX;
  uint64_t seed = 0;
  // If true, the rows are ordered so that the first N are spread evenly over the subset, and each range of text starts
  // a new document.
  bool for_evaluation = false;
};

// Counts the rows of conversations in the first pass with seed 0. Another packing may differ by a few rows.
int64_t conversation_rows(const TokenSubset& subset, int64_t context);
int64_t text_rows(const TokenSubset& subset, int64_t context);

// In a single pass, every token but the text's first is a target exactly once. Padding is not scored.
Rows write_subset(const TokenStore& store, const TokenSubset& subset, const ShardingOptions& options,
                  const ModelShape& model, const BlobFolder& blobs, const ProgressObserver& observer);

struct WeightedSubset {
  const TokenSubset* subset = nullptr;
  double weight = 1;
};
// Writes this many rows, which come from the subsets in proportion to their weights. A subset that runs out begins
// another pass. No subset may be empty.
Rows write_mixture(const TokenStore& store, const std::vector<WeightedSubset>& subsets, int64_t rows,
                   const ShardingOptions& options, const ModelShape& model, const BlobFolder& blobs,
                   const ProgressObserver& observer);

}  // namespace lullwork::preparing
