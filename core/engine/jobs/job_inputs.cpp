#include "core/engine/jobs/job_inputs.h"

#include "core/base/error.h"
#include "core/tensors/files/token_counts.h"

namespace lullwork {

TensorMaker blended_tensor_maker(const ModelRef& model, const JobContext& context) {
  if (!model.blend) fail("The model has no blend.");
  ModelShape shape = model.shape;
  shape.layers = model.blend->parent_layers;
  std::vector<StoredTensors> sources = {view_safetensors(context.read_blob(model.weights))};
  for (const Hash& hash : model.blend->parents) sources.push_back(view_safetensors(context.read_blob(hash)));
  for (const StoredTensors& source : sources) require_layout(layout_of(source), model_layout(shape), "parent");
  return [&model, &context, &blend = *model.blend, sources = std::move(sources)](const std::string& name) {
    context.drop_read_pages();
    return blended_tensor(model.shape, blend, name,
                          [&](int64_t parent, const std::string& own) { return sources.at(parent).at(own).decoded(); });
  };
}

ModelWeights load_weights(const ModelRef& model, const JobContext& context) {
  if (model.blend) {
    const TensorMaker blend = blended_tensor_maker(model, context);
    const auto made =
        std::make_shared<const TensorSet>(make_all(model_layout(model.shape), [&](const std::string& name) {
          // Blending a large model can outlast a lease, which only a report of progress renews.
          context.report_progress(0, 1);
          return blend(name);
        }));
    return {.trainable = view_of(*made), .outlives_model = true, .storage = made};
  }
  ModelWeights weights{.trainable = without_peft_prefix(view_safetensors(context.read_blob(model.weights))),
                       .outlives_model = true};
  const auto is_computed = [&](const std::string& name) { return !layout_name(model.shape, name); };
  for (const Hash& hash : model.base) {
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

DeviceModel model_for_inference(ModelRef model, const JobContext& context) {
  ModelWeights weights = load_weights(model, context);
  const auto adds_something = [](const auto& entry) {
    return entry.first.ends_with(adapter_b_suffix) &&
           entry.second.bytes.find_first_not_of('\0') != std::string_view::npos;
  };
  if (model.shape.has_adapter() && std::ranges::none_of(weights.trainable, adds_something)) {
    model.shape.adapter = {};
    weights.trainable = std::exchange(weights.frozen, {});
  }
  return {context.device, model, weights};
}

std::string_view read_optional_blob(const std::optional<Hash>& hash, const JobContext& context) {
  return hash ? context.read_blob(*hash) : "";
}

std::vector<float> load_token_counts(const std::optional<Hash>& blob, const ModelShape& shape,
                                     const JobContext& context) {
  return blob ? read_token_counts(context.read_blob(*blob), shape.vocabulary) : std::vector<float>();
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
