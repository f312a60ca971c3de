// Lists the tensors that a model of a given shape has. They carry the names and the orientation that Hugging Face's
// transformers library gives them.
#pragma once

#include "core/architecture/model_shape.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

struct LayerLocation {
  int64_t layer = 0;
  // The rest of the name, after the layer's number.
  std::string part;
};

// Holds the names of the modules outside the layers. A module is a tensor's name without its ".weight" or ".bias".
struct ModuleNames {
  std::string embedding;
  // This is empty unless the model learns its positions.
  std::string positions;
  std::string final_norm;
  // This is the embedding's name if the head is tied.
  std::string head;
  std::string layer_prefix;

  // Turns (2, "mlp.up_proj") into "model.layers.2.mlp.up_proj".
  std::string in_layer(int64_t layer, std::string_view part) const;
  // Does the reverse of in_layer(). It returns nothing for a tensor outside the layers.
  std::optional<LayerLocation> locate(std::string_view name) const;
};
ModuleNames module_names(const ModelShape& model);
// Returns the tensor that turns the last layer's output into logits. That is the embedding if the head is tied.
std::string head_tensor_name(const ModelShape& model);

// Holds the modules of a feed-forward block, relative to their layer. A GELU block has no gate.
struct FeedForwardParts {
  std::string gate;
  std::string up;
  std::string down;
};
FeedForwardParts dense_parts(FamilyRef family);
FeedForwardParts expert_parts(FamilyRef family, int64_t expert);

// Describes a linear layer inside one of the model's layers.
struct Projection {
  std::string module;
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool has_bias = false;
};
std::vector<Projection> projections(const ModelShape& model);
// Returns true if those matrices are stored as (inputs, outputs), and false if they are (outputs, inputs).
inline bool stores_inputs_first(const ModelShape& model) {
  return model.family->matrix_order() == MatrixOrder::inputs_first;
}

// These follow a projection's module in the names of its LoRA matrices. As in PEFT, A is (rank, inputs) and B is
// (outputs, rank).
constexpr const char* adapter_a_suffix = ".lora_A.weight";
constexpr const char* adapter_b_suffix = ".lora_B.weight";
// PEFT only warns about an adapter whose keys lack this prefix, and then computes without the adapter.
constexpr std::string_view peft_prefix = "base_model.model.";
StoredTensors without_peft_prefix(const StoredTensors& tensors);

// Returns the model's own tensors, without any adapter.
Layout model_layout(const ModelShape& model);
// Returns the tensors that training changes, and that a snapshot therefore holds: the adapter if there is one, and
// otherwise the whole model.
Layout trained_layout(const ModelShape& model);
// Counts the weights that one token passes through. In a mixture, that leaves out the experts that it does not choose.
int64_t active_weights(const ModelShape& model);

// Returns the name in model_layout() of a tensor in a pretrained model's files, which may lack the family's prefix. It
// returns nothing for what transformers computes rather than reads: masks, RoPE tables and the copy of a tied head.
std::optional<std::string> layout_name(const ModelShape& model, std::string_view stored_name);

// Returns true for the matrices inside the layers, which Muon trains and QLoRA quantises. A router does not count.
bool is_hidden_matrix(std::string_view name, size_t rank);

}  // namespace lullwork
