// Reads and writes the keys of config.json that Llama introduced and later families copied.
#pragma once

#include <cstdint>
#include <optional>

#include "core/architecture/model_shape.h"
#include "core/base/json.h"

namespace lullwork {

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
};

// These two cover the sizes, the activation, the norm's epsilon, RoPE and the tied head.
ModelShape read_llama_style_config(const Json& config, const LlamaStyleDefaults& defaults);
Json write_llama_style_config(const ModelShape& shape);

// Refuses a list of layer_types that has anything but full attention.
void refuse_other_layer_types(const Json& config);
// Does the same, and without such a list refuses a use_sliding_window that applies to any layer.
void refuse_sliding_window_layers(const Json& config, const ModelShape& shape);

}  // namespace lullwork
