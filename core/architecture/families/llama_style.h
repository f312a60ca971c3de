// Holds what Llama introduced and later families copied: its features, its tensor names and its keys of config.json.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/architecture/model_shape.h"
#include "core/base/json.h"

namespace lullwork {

// A family that derives from this class overrides only what it does differently from Llama.
class LlamaStyleFamily : public ModelFamily {
 public:
  TensorNames tensor_names() const override;

  PositionEncoding position_encoding() const override { return PositionEncoding::rotary; }
  NormKind norm() const override { return NormKind::rms_norm; }
  QkvLayout qkv_layout() const override { return QkvLayout::separate; }
  QkNorm qk_norm() const override { return QkNorm::none; }
  bool scales_embedding() const override { return false; }
  FeedForwardKind feed_forward() const override { return FeedForwardKind::swiglu; }
  Biases biases() const override { return Biases::none; }
  MatrixOrder matrix_order() const override { return MatrixOrder::outputs_first; }
  std::optional<FamilyRef> expert_family() const override { return std::nullopt; }

  bool stores_attention_masks() const override { return false; }
  bool ships_built_in_code() const override { return false; }

 protected:
  ~LlamaStyleFamily() = default;
};

// Holds the values that transformers gives to absent keys, where the families differ in them.
struct LlamaStyleDefaults {
  // Wraps a value that has no default itself, so that no family can leave it out.
  template <class Value>
  struct Required {
    template <class From>
    constexpr Required(From from) : value(from) {}
    Value value;
  };

  Required<int64_t> vocabulary;
  Required<int64_t> feed_forward;
  Required<int64_t> positions;
  Required<double> norm_epsilon;
  Required<double> rope_base;
  // Without a default, there are as many key-value heads as heads, and the heads divide the width.
  Required<std::optional<int64_t>> key_value_heads;
  Required<std::optional<int64_t>> head_width;
  int64_t layers = 32;
  int64_t width = 4096;
  int64_t heads = 32;
  bool tied_head = false;
  // True if transformers honours partial_rotary_factor in this family.
  bool rotates_partly = false;
};

// These two cover the sizes, the activation, the norm's epsilon, RoPE and the tied head.
ModelShape read_llama_style_config(const Json& config, const LlamaStyleDefaults& defaults);
Json write_llama_style_config(const ModelShape& shape);

// Returns those of the model's layers for which the function is true.
LayerSet layers_where(const ModelShape& shape, const std::function<bool(int64_t layer)>& is_member);
// Reads sliding_window for these layers. Null means no window, and so does one that no text can fill.
SlidingWindow read_sliding_window(const Json& config, const ModelShape& shape, int64_t default_tokens,
                                  const LayerSet& layers);
// Returns the value of the key sliding_window.
Json write_sliding_window(const ModelShape& shape);
// These two handle layer_types, which says which layers attend through the window.
std::optional<LayerSet> read_windowed_layers(const Json& config, const ModelShape& shape);
Json write_windowed_layers(const ModelShape& shape);

// Refuses a list of layer_types that has anything but full attention.
void refuse_other_layer_types(const Json& config);
// Does the same, and without such a list refuses a use_sliding_window that applies to any layer.
void refuse_sliding_window_layers(const Json& config, const ModelShape& shape);

}  // namespace lullwork
