// The forward pass of a Llama-shaped decoder: blocks over named tensors, on whichever device holds them.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/jobs/job.h"

namespace lullwork {

using Parameters = std::map<std::string, at::Tensor>;

// Each layer's keys and values for the tokens seen so far.
struct AttentionCache {
  struct Layer {
    at::Tensor keys;  // (B, H, T, D)
    at::Tensor values;
  };
  std::map<int64_t, Layer> layers;
  int64_t length = 0;
};

class Decoder {
 public:
  // The parameters stay fp32, and each is cast to `compute_type` where it is used.
  Decoder(const ModelRef& model, Parameters parameters, at::ScalarType compute_type);

  // (B, T) -> fp32 (B, T, V). Once a cache holds tokens, T must be 1.
  at::Tensor logits(const at::Tensor& ids, AttentionCache* cache = nullptr) const;

 private:
  at::Tensor attention(int64_t layer, const at::Tensor& input, AttentionCache* cache) const;
  at::Tensor feed_forward(int64_t layer, const at::Tensor& input) const;
  at::Tensor rotate(const at::Tensor& heads, int64_t first_position) const;
  at::Tensor norm(const at::Tensor& input, const std::string& weight) const;
  at::Tensor project(const at::Tensor& input, const std::string& weight) const;

  ModelRef model_;
  Parameters parameters_;
  at::ScalarType compute_type_;
  at::Tensor cosines_;       // (context, D)
  at::Tensor signed_sines_;  // (context, D), with the first half negated
};

}  // namespace lullwork
