// The named tensors that follow from a model's shape. They carry the names and the orientation of transformers.
#pragma once

#include "core/architecture/model_shape.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

struct PlaceInLayer {
  int64_t layer = 0;
  std::string part;
};

// A module is a tensor's name without its ".weight" or ".bias".
struct ModuleNames {
  std::string embedding;
  // Empty where positions are rotary.
  std::string positions;
  std::string final_norm;
  // The embedding, if the head is tied.
  std::string head;
  std::string layer_prefix;

  // (2, "mlp.up_proj") -> "model.layers.2.mlp.up_proj"
  std::string in_layer(int64_t layer, std::string_view part) const;
  // The reverse. Nothing for a tensor outside the layers.
  std::optional<PlaceInLayer> place_of(std::string_view name) const;
};
ModuleNames module_names(const ModelShape& model);

// The parts of a layer that make up a gated feed-forward block.
struct FeedForwardParts {
  std::string gate;
  std::string up;
  std::string down;
};
FeedForwardParts dense_parts();
FeedForwardParts expert_parts(int64_t expert);
constexpr const char* router_part = "block_sparse_moe.gate";

// A matrix inside a layer.
struct Projection {
  std::string module;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool has_bias = false;
};
std::vector<Projection> projections(const ModelShape& model);
// GPT-2 keeps these matrices as (inputs, outputs), and the others as (outputs, inputs).
inline bool stores_inputs_first(const ModelShape& model) { return model.architecture == Architecture::gpt2; }

// After a projection's module: A is (rank, inputs) and B is (outputs, rank), as in PEFT.
constexpr const char* adapter_a_suffix = ".lora_A.weight";
constexpr const char* adapter_b_suffix = ".lora_B.weight";
// PEFT only warns about an adapter whose keys lack it, and then computes without the adapter.
constexpr std::string_view peft_prefix = "base_model.model.";
StoredTensors without_peft_prefix(const StoredTensors& tensors);

// The model's own tensors, without any adapter.
Layout model_layout(const ModelShape& model);
// What training changes, and so what a snapshot holds: the adapter if there is one, and otherwise the model.
Layout trained_layout(const ModelShape& model);
// Those that one token passes through, which in a mixture is not all.
int64_t active_weights(const ModelShape& model);

// The name in model_layout() of a tensor in a checkpoint, which may lack the prefix of the outer model.
// Nothing for what transformers computes rather than reads: masks, rotations, and the copy of a tied head.
std::optional<std::string> layout_name(const ModelShape& model, std::string_view stored_name);

// The matrices inside the layers, which Muon trains. A router is none of them.
bool is_hidden_matrix(std::string_view name, size_t rank);

}  // namespace lullwork
