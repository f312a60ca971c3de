// Cuts a stretch of tokens into rows, shuffles them, and stores them as shards.
#pragma once

#include <stop_token>

#include "core/corpus/token_spool.h"
#include "core/jobs/job.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct Cut {
  // The stretch of the spool: from the first token, up to but not including the end.
  int64_t first = 0;
  int64_t end = 0;
  // Each pass goes over the whole stretch with its rows shifted, so that repeated text is seen in new contexts.
  int64_t passes = 1;
  int64_t rows_per_shard = INT64_MAX;
  uint64_t seed = 0;
};

// In a single pass, every token but the first is a target exactly once. The last row is padded with unscored tokens.
Rows write_shards(TokenSpool& spool, const Cut& cut, const ModelShape& model, const BlobFolder& blobs,
                  const std::stop_token& stop = {});

}  // namespace lullwork
