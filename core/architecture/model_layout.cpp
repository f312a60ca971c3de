#include "core/architecture/model_layout.h"

#include <charconv>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Lists the matrices of one layer, with module names that are relative to the layer.
std::vector<Projection> layer_projections(const ModelShape& model) {
  const TensorNames names = model.family->tensor_names();
  const Biases biases = model.family->biases();
  const bool output_bias = model.attention_bias || biases == Biases::all;
  const bool qkv_bias = output_bias || biases == Biases::qkv;
  const bool feed_forward_bias = model.feed_forward_bias || biases == Biases::all;
  const int64_t queries = model.heads * model.head_width();
  const int64_t keys = model.key_value_heads() * model.head_width();

  std::vector<Projection> all;
  const auto add = [&](std::string_view module, int64_t inputs, int64_t outputs, bool has_bias) {
    all.push_back({std::string(module), inputs, outputs, has_bias});
  };
  switch (model.family->qkv_layout()) {
    case QkvLayout::fused:
      add(names.fused_qkv, model.width, queries + (2 * keys), qkv_bias);
      break;
    case QkvLayout::separate:
      add(names.query, model.width, queries, qkv_bias);
      add(names.key, model.width, keys, qkv_bias);
      add(names.value, model.width, keys, qkv_bias);
      break;
  }
  add(names.attention_output, queries, model.width, output_bias);

  const auto add_block = [&](const FeedForwardParts& parts, bool is_gated) {
    if (is_gated) add(parts.gate, model.width, model.feed_forward, feed_forward_bias);
    add(parts.up, model.width, model.feed_forward, feed_forward_bias);
    add(parts.down, model.feed_forward, model.width, feed_forward_bias);
  };
  switch (model.family->feed_forward()) {
    case FeedForwardKind::gelu:
      add_block(dense_parts(model.family), /*is_gated=*/false);
      break;
    case FeedForwardKind::geglu:
    case FeedForwardKind::swiglu:
      add_block(dense_parts(model.family), /*is_gated=*/true);
      break;
    case FeedForwardKind::fused_swiglu:
      add(names.up, model.width, 2 * model.feed_forward, feed_forward_bias);
      add(names.down, model.feed_forward, model.width, feed_forward_bias);
      break;
    case FeedForwardKind::mixture_of_experts:
      add(names.router, model.width, model.mixture.experts, /*has_bias=*/false);
      for (int64_t expert = 0; expert < model.mixture.experts; ++expert)
        add_block(expert_parts(model.family, expert), /*is_gated=*/true);
      break;
  }
  return all;
}

void add_norms(const ModelShape& model, const ModuleNames& modules, Layout& layout) {
  const TensorNames names = model.family->tensor_names();
  const auto add = [&](const std::string& module, int64_t size) {
    layout[module + ".weight"] = {size};
    if (model.family->norm() == NormKind::layer_norm) layout[module + ".bias"] = {size};
  };
  add(modules.final_norm, model.width);
  for (int64_t layer = 0; layer < model.layers; ++layer) {
    for (const std::string_view norm :
         {names.attention_norm, names.feed_forward_norm, names.attention_output_norm, names.feed_forward_output_norm}) {
      if (!norm.empty()) add(modules.in_layer(layer, norm), model.width);
    }
    if (model.family->qk_norm() == QkNorm::none) continue;
    const bool together = model.family->qk_norm() == QkNorm::all_heads;
    add(modules.in_layer(layer, names.query_norm), (together ? model.heads : 1) * model.head_width());
    add(modules.in_layer(layer, names.key_norm), (together ? model.key_value_heads() : 1) * model.head_width());
  }
}

}  // namespace

std::string ModuleNames::in_layer(int64_t layer, std::string_view part) const {
  return formatted("{}{}.{}", layer_prefix, layer, part);
}

std::optional<LayerLocation> ModuleNames::locate(std::string_view name) const {
  if (!name.starts_with(layer_prefix)) return std::nullopt;
  name.remove_prefix(layer_prefix.size());
  LayerLocation location{.part = std::string(name.substr(name.find('.') + 1))};
  std::from_chars(name.data(), name.data() + name.size(), location.layer);
  return location;
}

FeedForwardParts dense_parts(FamilyRef family) {
  const TensorNames names = family->tensor_names();
  return {std::string(names.gate), std::string(names.up), std::string(names.down)};
}

FeedForwardParts expert_parts(FamilyRef family, int64_t expert) {
  const std::string prefix = std::string(family->tensor_names().expert_prefix) + std::to_string(expert) + ".";
  const FeedForwardParts parts = dense_parts(family);
  return {prefix + parts.gate, prefix + parts.up, prefix + parts.down};
}

ModuleNames module_names(const ModelShape& model) {
  const TensorNames names = model.family->tensor_names();
  return {.embedding = std::string(names.embedding),
          .positions = std::string(names.position_embedding),
          .final_norm = std::string(names.final_norm),
          .head = std::string(model.tied_head ? names.embedding : names.head),
          .layer_prefix = std::string(names.layer_prefix)};
}

std::string head_tensor_name(const ModelShape& model) { return module_names(model).head + ".weight"; }

std::vector<Projection> projections(const ModelShape& model) {
  const ModuleNames names = module_names(model);
  std::vector<Projection> all;
  for (int64_t layer = 0; layer < model.layers; ++layer) {
    for (Projection& projection : layer_projections(model)) {
      projection.module = names.in_layer(layer, projection.module);
      all.push_back(std::move(projection));
    }
  }
  return all;
}

StoredTensors without_peft_prefix(const StoredTensors& tensors) {
  StoredTensors plain;
  for (const auto& [name, tensor] : tensors)
    plain[name.starts_with(peft_prefix) ? name.substr(peft_prefix.size()) : name] = tensor;
  return plain;
}

Layout model_layout(const ModelShape& model) {
  const ModuleNames names = module_names(model);
  Layout layout = {{names.embedding + ".weight", {model.vocabulary, model.width}},
                   {names.head + ".weight", {model.vocabulary, model.width}}};
  if (model.has_learned_positions()) layout[names.positions + ".weight"] = {model.positions(), model.width};
  add_norms(model, names, layout);
  for (const auto& [module, inputs, outputs, has_bias] : projections(model)) {
    layout[module + ".weight"] = stores_inputs_first(model) ? Shape{inputs, outputs} : Shape{outputs, inputs};
    if (has_bias) layout[module + ".bias"] = {outputs};
  }
  return layout;
}

Layout trained_layout(const ModelShape& model) {
  if (!model.has_adapter()) return model_layout(model);
  Layout layout;
  for (const Projection& projection : projections(model)) {
    layout[projection.module + adapter_a_suffix] = {model.adapter.rank, projection.inputs};
    layout[projection.module + adapter_b_suffix] = {projection.outputs, model.adapter.rank};
  }
  return layout;
}

int64_t active_weights(const ModelShape& model) {
  const int64_t idle_blocks = model.layers * (model.mixture.experts - model.mixture.chosen);
  return element_count(model_layout(model)) - (idle_blocks * 3 * model.width * model.feed_forward);
}

std::optional<std::string> layout_name(const ModelShape& model, std::string_view stored_name) {
  for (const char* computed : {".attn.bias", ".attn.masked_bias", "rotary_emb.inv_freq"}) {
    if (stored_name.ends_with(computed)) return std::nullopt;
  }
  const TensorNames names = model.family->tensor_names();
  const std::string name(stored_name);
  if (name == std::string(names.head) + ".weight") return model.tied_head ? std::nullopt : std::optional(name);
  return name.starts_with(names.model_prefix) ? name : std::string(names.model_prefix) + name;
}

bool is_hidden_matrix(std::string_view name, size_t rank) {
  if (rank != 2) return false;
  bool is_in_layer = false;
  for (const FamilyRef family : model_families()) {
    const TensorNames names = family->tensor_names();
    if (!name.starts_with(names.layer_prefix)) continue;
    if (!names.router.empty() && name.ends_with(std::string(names.router) + ".weight")) return false;
    is_in_layer = true;
  }
  return is_in_layer;
}

}  // namespace lullwork
