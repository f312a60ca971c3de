#include "core/engine/job_inputs.h"

#include "core/base/error.h"
#include "core/tensors/safetensors.h"

namespace lullwork {

TensorSet load_weights(const ModelRef& model, const JobContext& context) {
  TensorSet weights = decode_safetensors(context.read_blob(model.weights));
  // merge() leaves alone the names that are already there.
  for (const std::string& base : model.base) weights.merge(decode_safetensors(context.read_blob(base)));
  return weights;
}

Shard load_rows(const Rows& rows, const ModelShape& shape, const JobContext& context) {
  Shard gathered{.row_length = shape.context + 1};
  for (const RowRange& range : rows) {
    const Shard shard = decode_shard(context.read_blob(range.shard));
    if (shard.row_length != gathered.row_length) {
      fail("Shard {} has rows of {} tokens, and the model needs {}.", range.shard, shard.row_length,
           gathered.row_length);
    }
    if (range.first + range.count > shard.rows()) {
      fail("Shard {} has {} rows, and the job asks for {}.", range.shard, shard.rows(), range.first + range.count);
    }
    const auto wanted = std::span(shard.tokens).subspan(range.first * shard.row_length, range.count * shard.row_length);
    for (const Token& token : wanted) {
      if (token.id >= shape.vocabulary) {
        fail("Shard {} holds the id {}, and the vocabulary has {} ids.", range.shard, token.id, shape.vocabulary);
      }
    }
    gathered.tokens.insert(gathered.tokens.end(), wanted.begin(), wanted.end());
  }
  return gathered;
}

}  // namespace lullwork
