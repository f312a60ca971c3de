#include "core/models/import/model_config.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/models/export/export_version.h"

namespace lullwork {
namespace {

constexpr int64_t max_context = 131072;
constexpr size_t max_layers = 256;

int64_t size_or(const Json& config, const char* key, int64_t usual) {
  return has_field(config, key) ? integer_field(config, key, 1) : usual;
}

double number_or(const Json& config, const char* key, double usual) {
  return has_field(config, key) ? number_field(config, key, 0, 1e12) : usual;
}

std::string text_or(const Json& config, const char* key, const std::string& usual) {
  return has_field(config, key) ? printable(text_field(config, key)) : usual;
}

bool is_filled(const Json& config, const char* key) { return has_field(config, key) && !config.at(key).empty(); }

void require_flag(const Json& config, const char* key, bool usual) {
  if (flag_field(config, key, usual) != usual) fail("Its {} is {}, and Lullwork computes only {}.", key, !usual, usual);
}

// The two names mean one function.
void require_activation(const Json& config, const char* key, const std::string& usual, std::string_view synonym) {
  const std::string name = text_or(config, key, usual);
  if (name != usual && name != synonym) fail(R"(Its {} is "{}", and Lullwork computes only "{}".)", key, name, usual);
}

void refuse_code_and_quantisation(const Json& config) {
  if (is_filled(config, "auto_map")) {
    fail("It needs remote code (auto_map in config.json), and Lullwork never runs code that comes with a model.");
  }
  for (const char* const key : {"quantization_config", "quantization"}) {
    if (!is_filled(config, key)) continue;
    fail(
        "It is pre-quantised ({} in config.json). Use the model that it was made from, with --method qlora for a 4-bit "
        "base.",
        text_or(config.at(key), "quant_method", key));
  }
}

Architecture architecture_of(const Json& config) {
  constexpr const char* known = "llama, mixtral, qwen2, qwen3 and gpt2";
  if (!has_field(config, "model_type")) fail("Its config.json has no model_type. Lullwork reads {}.", known);
  const std::string type = text_or(config, "model_type", "");
  const std::optional<Architecture> architecture = architecture_named(type);
  if (!architecture) fail("Its architecture (model_type) is \"{}\", and Lullwork reads only {}.", type, known);
  if (!is_filled(config, "architectures")) return *architecture;
  const std::string_view wanted = language_model_class(*architecture);
  const std::string found = as_text(array_field(config, "architectures", 16).front(), "architectures", 256);
  // Early conversions wrote "LLaMA".
  if (lower_case(found) != lower_case(wanted)) {
    fail("It is a {}, and Lullwork reads only the language model, {}.", printable(found), wanted);
  }
  return *architecture;
}

ModelShape gpt2_shape(const Json& config) {
  require_activation(config, "activation_function", "gelu_new", "gelu_pytorch_tanh");
  require_flag(config, "scale_attn_weights", true);
  require_flag(config, "scale_attn_by_inverse_layer_idx", false);
  require_flag(config, "add_cross_attention", false);
  // The names that other architectures use take precedence.
  const auto size = [&](const char* common, const char* own, int64_t usual) {
    return size_or(config, common, size_or(config, own, usual));
  };
  const int64_t width = size("hidden_size", "n_embd", 768);
  return {.vocabulary = size_or(config, "vocab_size", 50257),
          .layers = size("num_hidden_layers", "n_layer", 12),
          .width = width,
          .heads = size("num_attention_heads", "n_head", 12),
          .feed_forward = size_or(config, "n_inner", 4 * width),
          .norm_epsilon = number_or(config, "layer_norm_epsilon", 1e-5),
          .architecture = Architecture::gpt2,
          .stated_positions = size("max_position_embeddings", "n_positions", 1024),
          .tied_head = flag_field(config, "tie_word_embeddings", true)};
}

void read_heads(const Json& config, ModelShape& shape) {
  // The others' default is a number, and only null means as many as there are heads.
  const bool has_default = shape.architecture != Architecture::llama && !config.contains("num_key_value_heads");
  const int64_t usual = shape.is_mixture() ? 8 : 32;
  const int64_t key_value_heads = size_or(config, "num_key_value_heads", has_default ? usual : shape.heads);
  if (key_value_heads != shape.heads) shape.stated_key_value_heads = key_value_heads;
  const int64_t head_width =
      size_or(config, "head_dim", shape.architecture == Architecture::qwen3 ? 128 : shape.width / shape.heads);
  if (shape.width % shape.heads != 0 || head_width != shape.width / shape.heads) shape.stated_head_width = head_width;
}

void read_rope(const Json& config, ModelShape& shape) {
  const double usual_base = shape.is_mixture() ? 1e6 : 10000;
  // Where both are given, transformers takes the older key.
  const char* const key = is_filled(config, "rope_scaling") ? "rope_scaling" : "rope_parameters";
  const Json rope = is_filled(config, key) ? object_field(config, key) : Json::object();
  if (std::ranges::any_of(rope, [](const Json& value) { return value.is_object(); })) {
    fail("Its {} differs by the kind of layer, and Lullwork computes one RoPE for all layers.", key);
  }
  const double part = number_or(rope, "partial_rotary_factor", number_or(config, "partial_rotary_factor", 1));
  if (part != 1) fail("Its partial_rotary_factor is {}, and Lullwork rotates only whole heads.", part);
  shape.rope_base = number_or(rope, "rope_theta", number_or(config, "rope_theta", usual_base));
  const std::string kind = text_or(rope, "rope_type", text_or(rope, "type", "default"));
  if (kind == "default") return;
  if (kind != "llama3") {
    fail(R"(Its RoPE kind (rope_type) is "{}", and Lullwork computes only "default" and "llama3".)", kind);
  }
  constexpr const char* original = "original_max_position_embeddings";
  shape.rope_scaling =
      RopeScaling{.factor = number_field(rope, "factor", 0, 1e12),
                  .low_frequency_factor = number_field(rope, "low_freq_factor", 0, 1e12),
                  .high_frequency_factor = number_field(rope, "high_freq_factor", 0, 1e12),
                  .original_positions = size_or(config, original, size_or(rope, original, shape.stated_positions))};
}

void refuse_sliding_windows(const Json& config, const ModelShape& shape) {
  if (has_field(config, "layer_types")) {
    for (const Json& layer : array_field(config, "layer_types", max_layers)) {
      const std::string kind = as_text(layer, "layer_types", 256);
      if (kind == "full_attention") continue;
      fail("Its layer_types include {}, and Lullwork computes only full_attention.", printable(kind));
    }
    return;
  }
  // Most Qwen models state a window that no layer uses.
  const bool has_window = !config.contains("sliding_window") || has_field(config, "sliding_window");
  if (shape.architecture == Architecture::llama || !has_window || !flag_field(config, "use_sliding_window", false))
    return;
  const int64_t full_layers = has_field(config, "max_window_layers") ? integer_field(config, "max_window_layers") : 28;
  if (full_layers < shape.layers) {
    fail("It attends through a sliding window (use_sliding_window), and Lullwork computes only full attention.");
  }
}

ModelShape rotary_shape(const Json& config, Architecture architecture) {
  require_activation(config, "hidden_act", "silu", "swish");
  const bool llama = architecture == Architecture::llama;
  ModelShape shape{.vocabulary = size_or(config, "vocab_size", llama ? 32000 : 151936),
                   .layers = size_or(config, "num_hidden_layers", 32),
                   .width = size_or(config, "hidden_size", 4096),
                   .heads = size_or(config, "num_attention_heads", 32),
                   .feed_forward = size_or(config, "intermediate_size", llama ? 11008 : 22016),
                   .norm_epsilon = number_or(config, "rms_norm_eps", 1e-6),
                   .architecture = architecture,
                   .stated_positions = size_or(config, "max_position_embeddings", llama ? 2048 : 32768),
                   .tied_head = flag_field(config, "tie_word_embeddings", false),
                   // The other architectures pay no heed to these keys.
                   .attention_bias = architecture != Architecture::qwen2 && flag_field(config, "attention_bias", false),
                   .feed_forward_bias = llama && flag_field(config, "mlp_bias", false)};
  read_heads(config, shape);
  read_rope(config, shape);
  refuse_sliding_windows(config, shape);
  return shape;
}

ModelShape mixtral_shape(const Json& config) {
  require_activation(config, "hidden_act", "silu", "swish");
  ModelShape shape{.vocabulary = size_or(config, "vocab_size", 32000),
                   .layers = size_or(config, "num_hidden_layers", 32),
                   .width = size_or(config, "hidden_size", 4096),
                   .heads = size_or(config, "num_attention_heads", 32),
                   .feed_forward = size_or(config, "intermediate_size", 14336),
                   .norm_epsilon = number_or(config, "rms_norm_eps", 1e-5),
                   .architecture = Architecture::mixtral,
                   .stated_positions = size_or(config, "max_position_embeddings", max_context),
                   .tied_head = flag_field(config, "tie_word_embeddings", false),
                   .mixture = {size_or(config, "num_local_experts", 8), size_or(config, "num_experts_per_tok", 2),
                               number_or(config, "router_aux_loss_coef", 0.001)}};
  read_heads(config, shape);
  read_rope(config, shape);
  if (size_or(config, "sliding_window", shape.stated_positions) < shape.stated_positions)
    fail("It attends through a sliding window (sliding_window), and Lullwork computes only full attention.");
  return shape;
}

ModelShape shape_of(const Json& config, Architecture architecture) {
  if (architecture == Architecture::gpt2) return gpt2_shape(config);
  return architecture == Architecture::mixtral ? mixtral_shape(config) : rotary_shape(config, architecture);
}

}  // namespace

const char* language_model_class(Architecture architecture) {
  constexpr std::array names = {"LlamaForCausalLM", "Qwen2ForCausalLM", "Qwen3ForCausalLM", "GPT2LMHeadModel",
                                "MixtralForCausalLM"};
  return names.at(static_cast<size_t>(architecture));
}

ModelShape shape_from_config(std::string_view config_json) {
  const Json config = parse_json_object(config_json, "config.json");
  if (has_field(config, "lullwork_export")) {
    require_version("export", integer_field(config, "lullwork_export"), export_version);
  }
  refuse_code_and_quantisation(config);
  const Architecture architecture = architecture_of(config);
  require_flag(config, "is_causal", true);
  ModelShape shape = shape_of(config, architecture);
  shape.context = std::min(shape.stated_positions, max_context);
  validate(shape);
  return shape;
}

}  // namespace lullwork
