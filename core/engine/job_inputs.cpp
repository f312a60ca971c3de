#include "core/engine/job_inputs.h"

#include "core/base/error.h"
#include "core/tensors/safetensors.h"

namespace lullwork {

ModelWeights load_weights(const ModelRef& model, const JobContext& context) {
  ModelWeights weights{.trainable = view_safetensors(context.read_blob(model.weights)), .lasting = true};
  const auto is_computed = [&](const std::string& name) { return !layout_name(model.shape, name); };
  for (const std::string& hash : model.base) {
    for (const auto& [stored_name, tensor] : view_safetensors(context.read_blob(hash), is_computed)) {
      const std::string name = layout_name(model.shape, stored_name).value_or(stored_name);
      if (model.shape.has_adapter()) {
        weights.frozen[name] = tensor;
      } else {
        weights.trainable.try_emplace(name, tensor);
      }
    }
  }
  return weights;
}

StoredTensors view_of(const TensorSet& tensors) {
  StoredTensors views;
  for (const auto& [name, tensor] : tensors) views[name] = {NumberType::f32, tensor.shape, bytes_of(tensor)};
  return views;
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
