// Defines Mistral, which is Llama with a sliding window in every layer or in none.
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

class MistralFamily final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "mistral"; }
  std::string_view title() const override { return "Mistral"; }
  std::string_view example_model() const override { return "mistralai/Mistral-7B-Instruct-v0.3"; }
  std::string_view hugging_face_class() const override { return "MistralForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 32000,
                                                        .feed_forward = 14336,
                                                        .positions = 131072,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = 8,
                                                        .head_width = std::nullopt});
    // transformers reads a config that has layer_types as the architecture Ministral, in which the layers differ.
    if (has_field(config, "layer_types"))
      fail("It has layer_types, as Ministral does, which Lullwork does not compute.");
    shape.window = read_sliding_window(config, shape, 4096, layers_where(shape, [](int64_t) { return true; }));
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    config["sliding_window"] = write_sliding_window(shape);
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override { return llama_family().gguf_mapping(shape); }
};

}  // namespace

const ModelFamily& mistral_family() {
  static const MistralFamily family{};
  return family;
}

}  // namespace lullwork
