// Uploads the rows that pass through the model together. Uploading does not wait for the device.
#pragma once

#include <span>

#include "core/engine/model/decoder.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

// A batch is a whole number of rows, each one token longer than the model's context: (B, T + 1).
using Batch = std::span<const Token>;

int64_t scored_targets(Batch batch, const ModelShape& shape);

struct MicroBatch {
  DecoderInput input;
  // These hold the indices of the inputs whose next token is scored, counted through all the rows, and those next
  // tokens. Both are undefined if no token is scored.
  DeviceTensor scored;
  DeviceTensor targets;
};

MicroBatch upload_rows(Backend& backend, Batch batch, const ModelShape& shape);

// Uploads tokens whose keys and values go into these slots of the cache. Without `spans` they are whole prompts. With
// them, each token is the next of another text, as CachedAttention describes.
DecoderInput upload_for_cache(Backend& backend, const KvCache& cache, const std::vector<int32_t>& ids,
                              const std::vector<int32_t>& positions, const std::vector<int32_t>& written_slots,
                              const std::vector<int32_t>& spans);

// `positions` holds each token's position in its document. A document begins wherever the position does not grow.
std::shared_ptr<const Documents> upload_documents(Backend& backend, const std::vector<int32_t>& positions,
                                                  int64_t rows);
RowIndices upload_row_indices(Backend& backend, const std::vector<int32_t>& ids);

}  // namespace lullwork
