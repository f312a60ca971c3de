#include "core/architecture/model_layout.h"

#include <charconv>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr const char* llama_layers = "model.layers.";
constexpr const char* gpt2_layers = "transformer.h.";

bool is_gpt2(const ModelShape& model) { return model.architecture == Architecture::gpt2; }

// With modules named from their layer.
std::vector<Projection> layer_projections(const ModelShape& model) {
  const int64_t width = model.width;
  if (is_gpt2(model)) {
    return {{"attn.c_attn", width, 3 * width, true},
            {"attn.c_proj", width, width, true},
            {"mlp.c_fc", width, model.feed_forward, true},
            {"mlp.c_proj", model.feed_forward, width, true}};
  }
  const int64_t queries = model.heads * model.head_width();
  const int64_t keys = model.key_value_heads() * model.head_width();
  const bool input_bias = model.attention_bias || model.architecture == Architecture::qwen2;
  std::vector<Projection> all = {{"self_attn.q_proj", width, queries, input_bias},
                                 {"self_attn.k_proj", width, keys, input_bias},
                                 {"self_attn.v_proj", width, keys, input_bias},
                                 {"self_attn.o_proj", queries, width, model.attention_bias}};
  const auto add_block = [&](const FeedForwardParts& parts) {
    all.push_back({parts.gate, width, model.feed_forward, model.feed_forward_bias});
    all.push_back({parts.up, width, model.feed_forward, model.feed_forward_bias});
    all.push_back({parts.down, model.feed_forward, width, model.feed_forward_bias});
  };
  if (model.is_mixture()) {
    all.push_back({router_part, width, model.mixture.experts});
    for (int64_t expert = 0; expert < model.mixture.experts; ++expert) add_block(expert_parts(expert));
  } else {
    add_block(dense_parts());
  }
  return all;
}

void add_norms(const ModelShape& model, const ModuleNames& names, Layout& layout) {
  const auto add = [&](const std::string& module, int64_t size) {
    layout[module + ".weight"] = {size};
    if (is_gpt2(model)) layout[module + ".bias"] = {size};
  };
  add(names.final_norm, model.width);
  for (int64_t layer = 0; layer < model.layers; ++layer) {
    add(names.in_layer(layer, is_gpt2(model) ? "ln_1" : "input_layernorm"), model.width);
    add(names.in_layer(layer, is_gpt2(model) ? "ln_2" : "post_attention_layernorm"), model.width);
    if (model.architecture != Architecture::qwen3) continue;
    add(names.in_layer(layer, "self_attn.q_norm"), model.head_width());
    add(names.in_layer(layer, "self_attn.k_norm"), model.head_width());
  }
}

}  // namespace

std::string ModuleNames::in_layer(int64_t layer, std::string_view part) const {
  return formatted("{}{}.{}", layer_prefix, layer, part);
}

std::optional<PlaceInLayer> ModuleNames::place_of(std::string_view name) const {
  if (!name.starts_with(layer_prefix)) return std::nullopt;
  name.remove_prefix(layer_prefix.size());
  PlaceInLayer place{.part = std::string(name.substr(name.find('.') + 1))};
  std::from_chars(name.data(), name.data() + name.size(), place.layer);
  return place;
}

FeedForwardParts dense_parts() { return {"mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"}; }

FeedForwardParts expert_parts(int64_t expert) {
  const std::string start = formatted("block_sparse_moe.experts.{}.", expert);
  return {start + "w1", start + "w3", start + "w2"};
}

ModuleNames module_names(const ModelShape& model) {
  ModuleNames names =
      is_gpt2(model) ? ModuleNames{"transformer.wte", "transformer.wpe", "transformer.ln_f", "lm_head", gpt2_layers}
                     : ModuleNames{"model.embed_tokens", "", "model.norm", "lm_head", llama_layers};
  if (model.tied_head) names.head = names.embedding;
  return names;
}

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
  if (!names.positions.empty()) layout[names.positions + ".weight"] = {model.positions(), model.width};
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
  const std::string name(stored_name);
  if (name == "lm_head.weight") return model.tied_head ? std::nullopt : std::optional(name);
  const char* const prefix = is_gpt2(model) ? "transformer." : "model.";
  return name.starts_with(prefix) ? name : prefix + name;
}

bool is_hidden_matrix(std::string_view name, size_t rank) {
  return rank == 2 && (name.starts_with(llama_layers) || name.starts_with(gpt2_layers)) &&
         name.find(router_part) == std::string_view::npos;
}

}  // namespace lullwork
