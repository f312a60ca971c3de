#include "core/engine/decoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

namespace lullwork {
constexpr const char* embedding_tensor = "model.embed_tokens.weight";
constexpr const char* final_norm_tensor = "model.norm.weight";
constexpr const char* head_tensor = "lm_head.weight";
static std::string layer_tensor(int64_t layer, std::string_view part) {
  return "model.layers." + std::to_string(layer) + "." + std::string(part) + ".weight";
}

Decoder::Decoder(const ModelRef& model, Parameters parameters, at::ScalarType compute_type)
    : model_(model), parameters_(std::move(parameters)), compute_type_(compute_type) {
  const ModelShape& shape = model.shape;
  const at::TensorOptions exact = at::TensorOptions().dtype(at::kDouble);
  const at::Tensor exponents = at::arange(0, shape.head_width(), 2, exact).div(-shape.head_width());
  const at::Tensor angles = at::arange(shape.context, exact).outer(at::pow(shape.rope_base, exponents));
  const at::Device device = parameters_.at(embedding_tensor).device();
  cosines_ = at::cat({angles.cos(), angles.cos()}, 1).to(device, compute_type);
  signed_sines_ = at::cat({angles.sin().neg(), angles.sin()}, 1).to(device, compute_type);
}

at::Tensor Decoder::logits(const at::Tensor& ids, AttentionCache* cache) const {
  // The residual stream stays fp32: (B, T, C).
  at::Tensor stream = at::embedding(parameters_.at(embedding_tensor), ids);
  for (int64_t layer = model_.first_layer; layer < model_.end_layer; ++layer) {
    stream = stream.add(attention(layer, norm(stream, layer_tensor(layer, "input_layernorm")), cache));
    stream = stream.add(feed_forward(layer, norm(stream, layer_tensor(layer, "post_attention_layernorm"))));
  }
  if (cache != nullptr) cache->length += ids.size(1);
  return project(norm(stream, final_norm_tensor), head_tensor).to(at::kFloat);
}

at::Tensor Decoder::attention(int64_t layer, const at::Tensor& input, AttentionCache* cache) const {
  const auto heads_of = [&](std::string_view part) {  // (B, T, C) -> (B, H, T, D)
    return project(input, layer_tensor(layer, part)).unflatten(2, {model_.shape.heads, -1}).transpose(1, 2);
  };
  const int64_t seen = cache == nullptr ? 0 : cache->length;
  const at::Tensor queries = rotate(heads_of("self_attn.q_proj"), seen);
  at::Tensor keys = rotate(heads_of("self_attn.k_proj"), seen);
  at::Tensor values = heads_of("self_attn.v_proj");
  if (cache != nullptr) {
    AttentionCache::Layer& kept = cache->layers[layer];
    if (seen > 0) {
      keys = at::cat({kept.keys, keys}, 2);
      values = at::cat({kept.values, values}, 2);
    }
    kept = {keys, values};
  }
  // A single new token may see all that came before it, so it needs no mask.
  const at::Tensor mixed = at::scaled_dot_product_attention(queries, keys, values, {}, 0, /*is_causal=*/seen == 0);
  return project(mixed.transpose(1, 2).flatten(2), layer_tensor(layer, "self_attn.o_proj"));
}

at::Tensor Decoder::feed_forward(int64_t layer, const at::Tensor& input) const {
  const at::Tensor gate = at::silu(project(input, layer_tensor(layer, "mlp.gate_proj")));
  return project(gate.mul(project(input, layer_tensor(layer, "mlp.up_proj"))), layer_tensor(layer, "mlp.down_proj"));
}

// Channel i is paired with channel i + D/2, as in transformers.
at::Tensor Decoder::rotate(const at::Tensor& heads, int64_t first_position) const {
  const int64_t length = heads.size(2);
  const std::vector<at::Tensor> halves = heads.chunk(2, 3);
  return heads.mul(cosines_.narrow(0, first_position, length))
      .addcmul(at::cat({halves[1], halves[0]}, 3), signed_sines_.narrow(0, first_position, length));
}

at::Tensor Decoder::norm(const at::Tensor& input, const std::string& weight) const {
  return at::rms_norm(input, {model_.shape.width}, parameters_.at(weight), model_.shape.norm_epsilon).to(compute_type_);
}

at::Tensor Decoder::project(const at::Tensor& input, const std::string& weight) const {
  return at::linear(input, parameters_.at(weight).to(compute_type_));
}

}  // namespace lullwork
