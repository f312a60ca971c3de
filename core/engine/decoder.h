// The forward pass of Llama, Qwen2, Qwen3 and GPT-2: blocks over named tensors, on whichever device holds them.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/engine/quantised_matrix.h"
#include "core/jobs/job.h"

namespace lullwork {

using Parameters = std::map<std::string, at::Tensor>;

struct DeviceWeights {
  // What can be trained stays fp32, and is cast where it is used.
  Parameters dense;
  std::map<std::string, QuantisedMatrix> quantised;
};

// Each layer's keys and values for the tokens seen so far.
struct AttentionCache {
  struct Layer {
    at::Tensor keys;  // (B, H, T, D)
    at::Tensor values;
  };
  std::map<int64_t, Layer> layers;
  int64_t length = 0;
};

struct DecoderInput {
  at::Tensor ids;  // (B, T)
  // Each token's place in its document: (B, T). Undefined where a row is one run of text.
  at::Tensor positions;
  // Once it holds tokens, T must be 1.
  AttentionCache* cache = nullptr;
};

class Decoder {
 public:
  Decoder(const ModelRef& model, DeviceWeights weights, at::ScalarType compute_type);

  const Parameters& parameters() const { return weights_.dense; }
  // (B, T, C)
  at::Tensor hidden(const DecoderInput& input) const;
  // (..., C) -> fp32 (..., V)
  at::Tensor logits(const at::Tensor& hidden) const;

 private:
  // What all layers of one pass share.
  struct Pass {
    AttentionCache* cache = nullptr;
    int64_t seen = 0;
    at::Tensor cosines;  // (B or 1, 1, T, D)
    at::Tensor signed_sines;
    std::optional<at::Tensor> mask;  // (B, 1, T, T)
  };
  // Each (B, H, T, D).
  struct Heads {
    at::Tensor queries;
    at::Tensor keys;
    at::Tensor values;
  };

  at::Tensor llama_layer(int64_t layer, const at::Tensor& stream, const Pass& pass) const;
  at::Tensor gpt2_layer(int64_t layer, const at::Tensor& stream, const Pass& pass) const;
  at::Tensor attend(int64_t layer, Heads heads, const Pass& pass) const;
  at::Tensor norm(const at::Tensor& input, const std::string& module) const;
  at::Tensor project(const at::Tensor& input, const std::string& module) const;
  at::Tensor cast(const std::string& name) const { return weights_.dense.at(name).to(compute_type_); }

  ModelRef model_;
  ModuleNames names_;
  DeviceWeights weights_;
  at::ScalarType compute_type_;
  at::Tensor cosines_;       // (context, D)
  at::Tensor signed_sines_;  // (context, D), with the first half negated
};

}  // namespace lullwork
