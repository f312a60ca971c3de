#include "core/engine/decoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <numbers>

namespace lullwork {
namespace {

// In radians a token: (D / 2).
at::Tensor rotation_speeds(const ModelShape& shape) {
  const at::Tensor exponents = at::arange(0, shape.head_width(), 2, at::kDouble).div(-shape.head_width());
  at::Tensor speeds = at::pow(shape.rope_base, exponents);
  if (!shape.rope_scaling) return speeds;
  // A pair that turns often within the original positions keeps its speed, and one that hardly turns is slowed.
  const RopeScaling& scaling = *shape.rope_scaling;
  const at::Tensor turns = speeds.mul(static_cast<double>(scaling.original_positions) / (2 * std::numbers::pi));
  const double band = std::max(1e-9, scaling.high_frequency_factor - scaling.low_frequency_factor);
  return speeds.div(scaling.factor).lerp(speeds, turns.sub(scaling.low_frequency_factor).div(band).clamp(0, 1));
}

// A token sees back as far as its document's first.
at::Tensor document_mask(const at::Tensor& positions) {
  const at::Tensor places = at::arange(positions.size(1), positions.options());
  const at::Tensor distances = places.unsqueeze(1).sub(places);
  return distances.le(positions.unsqueeze(2)).logical_and(distances.ge(0)).unsqueeze(1);
}

// Channel i is paired with channel i + D/2, as in transformers.
at::Tensor rotated(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& signed_sines) {
  const std::vector<at::Tensor> halves = heads.chunk(2, 3);
  return heads.mul(cosines).addcmul(at::cat({halves[1], halves[0]}, 3), signed_sines);
}

// (B, T, H x D) -> (B, H, T, D)
at::Tensor as_heads(const at::Tensor& channels, const ModelShape& shape) {
  return channels.unflatten(2, {-1, shape.head_width()}).transpose(1, 2);
}

}  // namespace

Decoder::Decoder(const ModelRef& model, DeviceWeights weights, at::ScalarType compute_type)
    : model_(model), names_(module_names(model.shape)), weights_(std::move(weights)), compute_type_(compute_type) {
  if (!names_.positions.empty()) return;
  const at::Tensor angles = at::arange(model.shape.context, at::kDouble).outer(rotation_speeds(model.shape));
  const at::Device device = weights_.dense.at(names_.embedding + ".weight").device();
  cosines_ = at::cat({angles.cos(), angles.cos()}, 1).to(device, compute_type);
  signed_sines_ = at::cat({angles.sin().neg(), angles.sin()}, 1).to(device, compute_type);
}

at::Tensor Decoder::hidden(const DecoderInput& input) const {
  Pass pass{.cache = input.cache, .seen = input.cache == nullptr ? 0 : input.cache->length};
  const auto at_positions = [&](const at::Tensor& table) {
    return input.positions.defined() ? at::embedding(table, input.positions)
                                     : table.narrow(0, pass.seen, input.ids.size(1)).unsqueeze(0);
  };
  if (input.positions.defined()) pass.mask = document_mask(input.positions);
  // The residual stream stays fp32: (B, T, C).
  at::Tensor stream = at::embedding(weights_.dense.at(names_.embedding + ".weight"), input.ids).to(at::kFloat);
  if (names_.positions.empty()) {
    pass.cosines = at_positions(cosines_).unsqueeze(1);
    pass.signed_sines = at_positions(signed_sines_).unsqueeze(1);
  } else {
    stream = stream.add(at_positions(weights_.dense.at(names_.positions + ".weight")));
  }
  const bool is_gpt2 = model_.shape.architecture == Architecture::gpt2;
  for (int64_t layer = model_.first_layer; layer < model_.end_layer; ++layer) {
    stream = is_gpt2 ? gpt2_layer(layer, stream, pass) : llama_layer(layer, stream, pass);
  }
  if (input.cache != nullptr) input.cache->length += input.ids.size(1);
  return norm(stream, names_.final_norm);
}

at::Tensor Decoder::logits(const at::Tensor& hidden) const {
  return at::linear(hidden, cast(names_.head + ".weight")).to(at::kFloat);
}

at::Tensor Decoder::llama_layer(int64_t layer, const at::Tensor& stream, const Pass& pass) const {
  const auto part = [&](std::string_view name) { return names_.in_layer(layer, name); };
  const at::Tensor input = norm(stream, part("input_layernorm"));
  const auto placed_heads = [&](const std::string& name) {
    at::Tensor heads = as_heads(project(input, part(name + "_proj")), model_.shape);
    if (model_.shape.architecture == Architecture::qwen3) heads = norm(heads.to(at::kFloat), part(name + "_norm"));
    return rotated(heads, pass.cosines, pass.signed_sines);
  };
  Heads heads{placed_heads("self_attn.q"), placed_heads("self_attn.k"),
              as_heads(project(input, part("self_attn.v_proj")), model_.shape)};
  const at::Tensor attended = stream.add(project(attend(layer, std::move(heads), pass), part("self_attn.o_proj")));

  const at::Tensor normed = norm(attended, part("post_attention_layernorm"));
  const at::Tensor gate = at::silu(project(normed, part("mlp.gate_proj")));
  return attended.add(project(gate.mul(project(normed, part("mlp.up_proj"))), part("mlp.down_proj")));
}

at::Tensor Decoder::gpt2_layer(int64_t layer, const at::Tensor& stream, const Pass& pass) const {
  const auto part = [&](std::string_view name) { return names_.in_layer(layer, name); };
  const std::vector<at::Tensor> thirds =
      as_heads(project(norm(stream, part("ln_1")), part("attn.c_attn")), model_.shape).chunk(3, 1);
  const at::Tensor attended =
      stream.add(project(attend(layer, {thirds[0], thirds[1], thirds[2]}, pass), part("attn.c_proj")));
  const at::Tensor wide = at::gelu(project(norm(attended, part("ln_2")), part("mlp.c_fc")), "tanh");
  return attended.add(project(wide, part("mlp.c_proj")));
}

at::Tensor Decoder::attend(int64_t layer, Heads heads, const Pass& pass) const {
  if (pass.cache != nullptr) {
    AttentionCache::Layer& kept = pass.cache->layers[layer];
    if (pass.seen > 0) {
      heads.keys = at::cat({kept.keys, heads.keys}, 2);
      heads.values = at::cat({kept.values, heads.values}, 2);
    }
    kept = {heads.keys, heads.values};
  }
  // Repeated here, since not every fused kernel takes grouped heads.
  if (const int64_t group = model_.shape.heads / model_.shape.key_value_heads(); group > 1) {
    heads.keys = heads.keys.repeat_interleave(group, 1);
    heads.values = heads.values.repeat_interleave(group, 1);
  }
  // A single new token may see all that came before it, so it needs no mask.
  const bool is_causal = pass.seen == 0 && !pass.mask;
  return at::scaled_dot_product_attention(heads.queries, heads.keys, heads.values, pass.mask, 0, is_causal)
      .transpose(1, 2)
      .flatten(2);
}

at::Tensor Decoder::norm(const at::Tensor& input, const std::string& module) const {
  const at::Tensor& weight = weights_.dense.at(module + ".weight");
  const double epsilon = model_.shape.norm_epsilon;
  if (model_.shape.architecture == Architecture::gpt2) {
    return at::layer_norm(input, weight.sizes(), weight, weights_.dense.at(module + ".bias"), epsilon)
        .to(compute_type_);
  }
  return at::rms_norm(input, weight.sizes(), weight, epsilon).to(compute_type_);
}

at::Tensor Decoder::project(const at::Tensor& input, const std::string& module) const {
  at::Tensor output;
  if (const auto quantised = weights_.quantised.find(module + ".weight"); quantised != weights_.quantised.end()) {
    output = quantised->second.project(input);
  } else {
    const at::Tensor matrix = cast(module + ".weight");
    output = stores_inputs_first(model_.shape) ? input.matmul(matrix) : at::linear(input, matrix);
  }
  if (weights_.dense.contains(module + ".bias")) output = output.add(cast(module + ".bias"));
  if (!model_.shape.has_adapter()) return output;
  const at::Tensor narrow = at::linear(input, cast(module + adapter_a_suffix)).mul(model_.shape.adapter.scale());
  return output.add(at::linear(narrow, cast(module + adapter_b_suffix)));
}

}  // namespace lullwork
