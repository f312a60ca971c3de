// Defines Granite, which is Llama with constant multipliers on the embedding, the attention scores, the blocks' outputs
// and the logits.
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/families/catalogue.h"
#include "core/architecture/families/config_reader.h"
#include "core/architecture/families/gguf_conventions.h"
#include "core/architecture/families/llama_style.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

double usual_score_scale(const ModelShape& shape) { return 1 / std::sqrt(static_cast<double>(shape.head_width())); }

class GraniteFamily final : public LlamaStyleFamily {
 public:
  std::string_view name() const override { return "granite"; }
  std::string_view title() const override { return "Granite"; }
  std::string_view example_model() const override { return "ibm-granite/granite-3.3-2b-instruct"; }
  std::string_view hugging_face_class() const override { return "GraniteForCausalLM"; }

  ModelShape read_config(const Json& config) const override {
    ModelShape shape = read_llama_style_config(config, {.vocabulary = 32000,
                                                        .feed_forward = 11008,
                                                        .positions = 2048,
                                                        .norm_epsilon = 1e-6,
                                                        .rope_base = 1e4,
                                                        .key_value_heads = std::nullopt,
                                                        .head_width = std::nullopt});
    const ConfigReader reader(config);
    shape.attention_bias = flag_field(config, "attention_bias");
    shape.feed_forward_bias = flag_field(config, "mlp_bias");
    shape.multipliers = {.embedding = reader.number_or("embedding_multiplier", 1),
                         .residual = reader.number_or("residual_multiplier", 1),
                         .attention = reader.number_or("attention_multiplier", 1),
                         .logits_divisor = reader.number_or("logits_scaling", 1)};
    if (shape.multipliers.attention == 0) fail("Its attention_multiplier is 0.");
    if (shape.multipliers.attention == usual_score_scale(shape)) shape.multipliers.attention = 0;
    return shape;
  }

  Json write_config(const ModelShape& shape) const override {
    Json config = write_llama_style_config(shape);
    const Multipliers& multipliers = shape.multipliers;
    config["attention_bias"] = shape.attention_bias;
    config["mlp_bias"] = shape.feed_forward_bias;
    config["embedding_multiplier"] = multipliers.embedding;
    config["residual_multiplier"] = multipliers.residual;
    config["attention_multiplier"] = multipliers.attention == 0 ? usual_score_scale(shape) : multipliers.attention;
    config["logits_scaling"] = multipliers.logits_divisor;
    return config;
  }

  GgufMapping gguf_mapping(const ModelShape& shape) const override {
    refuse_other_rope_scaling(shape, RopeKind::llama3);
    GgufMapping mapping("granite", standard_gguf_names, GgufRope::interleaved);
    mapping.has_multipliers = true;
    return mapping;
  }
};

}  // namespace

const ModelFamily& granite_family() {
  static const GraniteFamily family{};
  return family;
}

}  // namespace lullwork
