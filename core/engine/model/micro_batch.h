// Rows that pass through the model together, on their way to the device. Sending them does not wait for it.
#pragma once

#include <span>

#include "core/engine/model/decoder.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

// Whole rows, each of the model's context plus one tokens.
using Batch = std::span<const Token>;

int64_t scored_targets(Batch batch, const ModelShape& shape);

struct MicroBatch {
  DecoderInput input;
  // The inputs whose next token is scored, counted through all the rows, and those tokens. Both are undefined if no
  // token is scored.
  DeviceTensor scored;
  DeviceTensor targets;
};

MicroBatch send_rows(Backend& backend, Batch batch, const ModelShape& shape);

// The next tokens of a text, of which `first_position` are in the cache already.
DecoderInput send_text(Backend& backend, std::span<const uint32_t> ids, int64_t first_position);

// `positions` has each token's place in its document, and a document begins wherever that does not grow.
std::shared_ptr<const Documents> send_documents(Backend& backend, const std::vector<int32_t>& positions, int64_t rows);
RowIndices send_indices(Backend& backend, const std::vector<int32_t>& ids);

}  // namespace lullwork
