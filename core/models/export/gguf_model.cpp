// Writes a model as GGUF, with the names, metadata and orientation that llama.cpp expects.
#include <algorithm>
#include <array>

#include "core/architecture/rope.h"
#include "core/base/text/plain_text.h"
#include "core/base/text/text.h"
#include "core/models/export/gguf_tokenizer.h"
#include "core/models/export/merged_weights.h"
#include "core/models/export/model_card.h"

namespace lullwork {
namespace {

// Describes one role within a layer.
struct LayerRole {
  RequiredName TensorNames::* name;
  // True if the module's rows are the channels that RoPE rotates.
  bool is_rotated = false;
};

// The file lists each layer's tensors in this order.
constexpr std::array<LayerRole, 12> layer_roles = {{{&TensorNames::attention_norm},
                                                    {&TensorNames::fused_qkv},
                                                    {&TensorNames::query, true},
                                                    {&TensorNames::key, true},
                                                    {&TensorNames::value},
                                                    {&TensorNames::query_norm, true},
                                                    {&TensorNames::key_norm, true},
                                                    {&TensorNames::attention_output},
                                                    {&TensorNames::feed_forward_norm},
                                                    {&TensorNames::gate},
                                                    {&TensorNames::up},
                                                    {&TensorNames::down}}};

// Says how a module's tensors change on their way into the file.
struct Reordering {
  // llama.cpp wants every matrix as (outputs, inputs).
  bool transposes = false;
  bool interleaves = false;
};

// Reorders each head's rows so that the channels i and i + D / 2, which RoPE rotates together, become neighbours.
Tensor interleaved(const Tensor& tensor, int64_t head_width) {
  Tensor result = tensor;
  const int64_t columns = std::ssize(tensor.values) / tensor.shape[0];
  for (int64_t row = 0; row < tensor.shape[0]; ++row) {
    const int64_t channel = row % head_width;
    const int64_t source = row - channel + (channel / 2) + ((channel % 2) * (head_width / 2));
    std::copy_n(&tensor.values[source * columns], columns, &result.values[row * columns]);
  }
  return result;
}

Tensor frequency_divisors(const ModelShape& shape) {
  Tensor divisors{{shape.head_width() / 2}, {}};
  for (int64_t pair = 0; pair < divisors.shape[0]; ++pair)
    divisors.values.push_back(static_cast<float>(rope_frequency_divisor(shape, pair)));
  return divisors;
}

void add_card_info(GgufFile& file, const TrainedModel& model) {
  const auto add = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) file.add_text(key, plain_text(text));
  };
  add("general.name", model.card_info.name);
  add("general.author", model.card_info.about.owner);
  add("general.description", model.card_info.about.description);
  add("general.license", licence_identifier(model.card_info));
  // The file is passed on without a folder, so the card that credits the volunteers goes inside it.
  add("lullwork.model_card", model_card(model, ExportFormat::gguf));
}

void add_sizes(GgufFile& file, const ModelShape& shape, std::string_view architecture) {
  const auto key = [&](std::string_view name) { return formatted("{}.{}", architecture, name); };
  file.add_count(key("vocab_size"), shape.vocabulary);
  file.add_count(key("context_length"), shape.positions());
  file.add_count(key("block_count"), shape.layers);
  file.add_count(key("embedding_length"), shape.width);
  file.add_count(key("feed_forward_length"), shape.feed_forward);
  file.add_count(key("attention.head_count"), shape.heads);
  if (shape.family->qkv_layout() == QkvLayout::separate) {
    file.add_count(key("attention.head_count_kv"), shape.key_value_heads());
    file.add_count(key("attention.key_length"), shape.head_width());
    file.add_count(key("attention.value_length"), shape.head_width());
  }
  const bool is_rms = shape.family->norm() != NormKind::layer_norm;
  file.add_float(key(is_rms ? "attention.layer_norm_rms_epsilon" : "attention.layer_norm_epsilon"), shape.norm_epsilon);
  if (shape.has_learned_positions()) return;
  file.add_count(key("rope.dimension_count"), shape.head_width());
  file.add_float(key("rope.freq_base"), shape.rope_base);
}

// Adds the module's weight and its bias, as far as the model has them.
void add_module(GgufFile& file, const MergedWeights& weights, std::string_view module, std::string_view gguf_name,
                Reordering reordering, int64_t head_width) {
  for (const char* suffix : {".weight", ".bias"}) {
    const auto found = weights.layout().find(std::string(module) + suffix);
    if (found == weights.layout().end()) continue;
    Shape shape = found->second;
    const bool transposes = reordering.transposes && shape.size() == 2;
    if (transposes) std::ranges::reverse(shape);
    file.add_tensor(std::string(gguf_name) + suffix, shape, [&weights, found, transposes, reordering, head_width] {
      Tensor tensor = weights.tensor(found->first);
      if (transposes) tensor = transposed(tensor);
      if (reordering.interleaves) tensor = interleaved(tensor, head_width);
      return tensor;
    });
  }
}

void add_tensors(GgufFile& file, const ModelShape& shape, const GgufMapping& mapping, const MergedWeights& weights) {
  const auto add = [&](std::string_view module, std::string_view gguf_name, Reordering reordering = {}) {
    add_module(file, weights, module, gguf_name, reordering, shape.head_width());
  };
  const TensorNames names = shape.family->tensor_names();
  add(names.embedding, mapping.names.embedding);
  if (shape.has_learned_positions()) add(names.position_embedding, mapping.names.position_embedding);
  if (shape.rope_scaling) {
    const Tensor divisors = frequency_divisors(shape);
    file.add_tensor("rope_freqs.weight", divisors.shape, [divisors] { return Tensor(divisors); });
  }
  const ModuleNames modules = module_names(shape);
  const ModuleNames gguf_modules{.layer_prefix = std::string(mapping.names.layer_prefix)};
  for (int64_t layer = 0; layer < shape.layers; ++layer) {
    for (const LayerRole& role : layer_roles) {
      add(modules.in_layer(layer, names.*role.name), gguf_modules.in_layer(layer, mapping.names.*role.name),
          {stores_inputs_first(shape), role.is_rotated && mapping.rope == GgufRope::interleaved});
    }
  }
  add(names.final_norm, mapping.names.final_norm);
  // Where the file has no head, llama.cpp uses the embedding.
  if (!shape.tied_head) add(names.head, mapping.names.head);
}

}  // namespace

void write_gguf(const Path& file, const TrainedModel& model) {
  const GgufMapping mapping = model.shape.family->gguf_mapping(model.shape);
  GgufFile gguf;
  gguf.add_text("general.architecture", mapping.architecture);
  gguf.add_text("general.type", "model");
  // File type 0 says that all tensors are fp32.
  gguf.add_count("general.file_type", 0);
  gguf.add_count("lullwork.export", export_version);
  add_card_info(gguf, model);
  add_sizes(gguf, model.shape, mapping.architecture);
  add_tokenizer(gguf, model.tokenizer, model.shape.vocabulary);
  const MergedWeights weights(model);
  add_tensors(gguf, model.shape, mapping, weights);
  gguf.write(file);
}

}  // namespace lullwork
