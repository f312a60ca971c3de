// Declares all that the rest of the program knows of a model family. Every fact is a pure virtual function, or a field
// without a default, so a family that forgets one does not compile.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/json.h"

namespace lullwork {

struct ModelShape;
class ModelFamily;

// Refers to a family through the function that returns it, so that a ModelShape can be a constant.
class FamilyRef {
 public:
  constexpr FamilyRef(const ModelFamily& (*get)()) : get_(get) {}

  const ModelFamily* operator->() const { return &get_(); }
  bool operator==(const FamilyRef&) const = default;

 private:
  const ModelFamily& (*get_)();
};

// A name that has no default, so that it cannot be left out of a TensorNames.
struct RequiredName : std::string_view {
  constexpr RequiredName(const char* name) : std::string_view(name) {}
};

// Names each module by its role. A tensor's name is its module followed by ".weight" or ".bias". A role that the family
// lacks has the name "", and the decoder leaves out a norm that has no name.
struct TensorNames {
  // Every name but the head's begins with this. A pretrained model's files may leave it out.
  RequiredName model_prefix;
  RequiredName embedding;
  RequiredName position_embedding;
  RequiredName final_norm;
  RequiredName head;

  // The modules below follow this prefix, the layer's number and a dot.
  RequiredName layer_prefix;
  RequiredName attention_norm;
  RequiredName fused_qkv;
  RequiredName query;
  RequiredName key;
  RequiredName value;
  RequiredName query_norm;
  RequiredName key_norm;
  RequiredName attention_output;
  RequiredName feed_forward_norm;
  // These two normalise a block's output, before that is added to the residual stream.
  RequiredName attention_output_norm;
  RequiredName feed_forward_output_norm;
  RequiredName router;

  // In a mixture of experts, the three modules below follow this prefix, the expert's number and a dot.
  RequiredName expert_prefix;
  RequiredName gate;
  RequiredName up;
  RequiredName down;
};

enum class PositionEncoding : uint8_t { rotary, learned };
// LayerNorm has a bias, and RMSNorm has none. A zero-centred RMSNorm multiplies by one plus its weight.
enum class NormKind : uint8_t { rms_norm, zero_centred_rms_norm, layer_norm };
// Says whether queries and keys are normalised before they are rotated: each head alone, or all of a token's together.
enum class QkNorm : uint8_t { none, each_head, all_heads };
// A fused matrix gives the queries, keys and values side by side.
enum class QkvLayout : uint8_t { separate, fused };
// GELU is the tanh approximation, and GeGLU gates with it. In a fused SwiGLU block, the `up` matrix gives the gate
// first and then the other factor. The experts of a mixture are SwiGLU blocks.
enum class FeedForwardKind : uint8_t { gelu, geglu, swiglu, fused_swiglu, mixture_of_experts };
// Says which projections have a bias in every model of the family. A ModelShape may add more.
enum class Biases : uint8_t { none, qkv, all };
// Says whether a projection's matrix is stored as (outputs, inputs) or as (inputs, outputs).
enum class MatrixOrder : uint8_t { outputs_first, inputs_first };

// Says which channels of a head llama.cpp rotates against each other. With `halves` it pairs channel i with channel
// i + D / 2, as transformers and Lullwork do. With `interleaved` it pairs neighbours, so the export reorders the rows
// of the query and key matrices, which must then be separate.
enum class GgufRope : uint8_t { none, halves, interleaved };

// Says how llama.cpp expects to find a model in a GGUF file.
struct GgufMapping {
  // This is the value of general.architecture, and the prefix of the keys that hold the model's sizes.
  std::string_view architecture;
  TensorNames names;
  GgufRope rope;
  // True if llama.cpp attends through the model's sliding window. Otherwise it would attend to everything.
  bool keeps_window = false;
  // True if llama.cpp needs the head in the file even where it is tied to the embedding.
  bool needs_head = false;
  // True if llama.cpp reads the shape's multipliers.
  bool has_multipliers = false;

  GgufMapping(std::string_view gguf_architecture, const TensorNames& gguf_names, GgufRope gguf_rope)
      : architecture(gguf_architecture), names(gguf_names), rope(gguf_rope) {}
};

class ModelFamily {
 public:
  // Returns the name that Lullwork stores and sends, which is also the model_type in Hugging Face's config.json.
  virtual std::string_view name() const = 0;
  // Returns the name for messages, such as "GPT-2".
  virtual std::string_view title() const = 0;
  // Returns the hub's name of a small model of this family, which a refusal can suggest. It may be empty.
  virtual std::string_view example_model() const = 0;
  // Returns the names that transformers gives the tensors. Lullwork uses the same names everywhere.
  virtual TensorNames tensor_names() const = 0;

  // The features below determine the model's tensors, and what the engine computes with them.
  virtual PositionEncoding position_encoding() const = 0;
  virtual NormKind norm() const = 0;
  virtual QkvLayout qkv_layout() const = 0;
  virtual QkNorm qk_norm() const = 0;
  // Returns true if the embedding is multiplied by the square root of the width.
  virtual bool scales_embedding() const = 0;
  virtual FeedForwardKind feed_forward() const = 0;
  virtual Biases biases() const = 0;
  virtual MatrixOrder matrix_order() const = 0;
  // For a mixture of experts, returns the dense family whose models can become its experts.
  virtual std::optional<FamilyRef> expert_family() const = 0;

  // Returns the class of the family's causal language model in transformers.
  virtual std::string_view hugging_face_class() const = 0;
  // Returns true if a pretrained model's files may hold a (positions, positions) attention mask for each layer.
  virtual bool stores_attention_masks() const = 0;
  // Returns true if the makers publish their models with a copy of the code that transformers has built in.
  virtual bool ships_built_in_code() const = 0;
  // Reads config.json as transformers does, and refuses by name whatever the engine would compute differently. The
  // caller sets the shape's family and context, and validates it.
  virtual ModelShape read_config(const Json& config) const = 0;
  // Returns the keys of config.json that describe the shape.
  virtual Json write_config(const ModelShape& shape) const = 0;

  // Throws an Error if llama.cpp cannot run this model, or if Lullwork cannot write it for llama.cpp.
  virtual GgufMapping gguf_mapping(const ModelShape& shape) const = 0;

 protected:
  ~ModelFamily() = default;
};

}  // namespace lullwork
