// Cuts text into rows, packs conversations into others, shuffles them together, and stores them as shards.
#pragma once

#include "core/corpus/prepare.h"
#include "core/corpus/preparing/split.h"

namespace lullwork::preparing {

struct RowCut {
  // Each pass shifts the text's rows and packs the conversations anew, so that a repeat is seen in new company.
  int64_t passes = 1;
  int64_t rows_per_shard = INT64_MAX;
  uint64_t seed = 0;
  // For rows that are measured on. They are ordered so that the first of them are spread evenly over the portion, and
  // each stretch of text stands alone.
  bool for_measuring = false;
};

// In the first pass with seed 0. Another packing may differ by a few.
int64_t conversation_rows(const Portion& portion, int64_t context);
int64_t text_rows(const Portion& portion, int64_t context);

// In a single pass, every token but the text's first is a target exactly once. Padding is not scored.
Rows write_portion(const TokenStore& store, const Portion& portion, const RowCut& cut, const ModelShape& model,
                   const BlobFolder& blobs, const CorpusWatch& watch);

}  // namespace lullwork::preparing
