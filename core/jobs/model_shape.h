// The sizes of a Llama-shaped decoder, and the named tensors that follow from them.
#pragma once

#include "core/tensors/tensor_set.h"

namespace lullwork {

struct ModelShape {
  int64_t vocabulary = 0;
  int64_t context = 0;
  int64_t layers = 0;
  int64_t width = 0;
  int64_t heads = 0;
  int64_t feed_forward = 0;
  double rope_base = 10000;
  double norm_epsilon = 1e-5;

  int64_t head_width() const { return width / heads; }
  bool operator==(const ModelShape&) const = default;
};

// Explains the rule that a shape breaks.
void validate(const ModelShape& model);

// Tensors carry the names that transformers gives them, so a snapshot is an export as it is.
constexpr const char* embedding_tensor = "model.embed_tokens.weight";
constexpr const char* final_norm_tensor = "model.norm.weight";
constexpr const char* head_tensor = "lm_head.weight";
// (2, "mlp.up_proj") -> "model.layers.2.mlp.up_proj.weight"
std::string layer_tensor(int64_t layer, std::string_view part);
// The matrices inside the layers, which Muon trains.
bool is_hidden_matrix(std::string_view name, size_t rank);

Layout model_layout(const ModelShape& model);

// What one row's backward pass needs in bf16. Fused attention stores no (T, T) matrix.
int64_t row_activation_bytes(const ModelShape& model);

// Matrices drawn from a normal distribution, and norms at one.
TensorSet random_weights(const ModelShape& model, double deviation, uint64_t seed);

}  // namespace lullwork
