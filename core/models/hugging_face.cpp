#include "core/models/hugging_face.h"

#include "core/base/durable_files.h"
#include "core/base/error.h"
#include "core/base/json.h"

namespace lullwork {
namespace {

constexpr int export_version = 1;
constexpr const char* weights_file = "model.safetensors";

// The settings that a config may leave out, but not contradict.
Json fixed_settings(const ModelShape& shape) {
  return {{"model_type", "llama"},
          {"vocab_size", 256},
          {"hidden_act", "silu"},
          {"num_key_value_heads", shape.heads},
          {"head_dim", shape.head_width()},
          {"attention_bias", false},
          {"mlp_bias", false},
          {"tie_word_embeddings", false},
          {"rope_scaling", nullptr},
          {"quantization_config", nullptr}};
}

Json config_of(const ModelShape& shape) {
  Json config = {{"architectures", {"LlamaForCausalLM"}},
                 {"lullwork_export", export_version},
                 {"dtype", "float32"},
                 {"max_position_embeddings", shape.context},
                 {"num_hidden_layers", shape.layers},
                 {"hidden_size", shape.width},
                 {"num_attention_heads", shape.heads},
                 {"intermediate_size", shape.feed_forward},
                 {"rms_norm_eps", shape.norm_epsilon},
                 // transformers 4 reads the first, and 5 the second.
                 {"rope_theta", shape.rope_base},
                 {"rope_parameters", {{"rope_type", "default"}, {"rope_theta", shape.rope_base}}},
                 // Otherwise the bytes 1 and 2 would be taken for them.
                 {"bos_token_id", nullptr},
                 {"eos_token_id", nullptr}};
  const Json fixed = fixed_settings(shape);
  for (const auto& [key, value] : fixed.items()) {
    if (!value.is_null()) config[key] = value;
  }
  return config;
}

// Byte-level tokenizers spell each byte as a visible character: itself where it is one, and otherwise one from U+0100
// on.
Json byte_vocabulary() {
  Json vocabulary;
  char32_t next_stand_in = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    std::string spelling;
    append_utf8(spelling, visible ? byte : next_stand_in++);
    vocabulary[spelling] = uint32_t{byte};
  }
  return vocabulary;
}

Json byte_tokenizer() {
  const Json byte_level = {
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", false}, {"use_regex", false}};
  return {{"version", "1.0"},
          {"added_tokens", Json::array()},
          {"pre_tokenizer", byte_level},
          {"decoder", byte_level},
          {"model", {{"type", "BPE"}, {"vocab", byte_vocabulary()}, {"merges", Json::array()}}}};
}

ModelShape shape_of(const Json& config) {
  if (has_field(config, "lullwork_export"))
    require_version("export", integer_field(config, "lullwork_export"), export_version);
  const std::string type = text_field(config, "model_type");
  if (type != "llama") fail("Its model_type is \"{}\", and Lullwork reads only \"llama\".", printable(type));
  ModelShape shape{.vocabulary = integer_field(config, "vocab_size"),
                   .context = integer_field(config, "max_position_embeddings"),
                   .layers = integer_field(config, "num_hidden_layers"),
                   .width = integer_field(config, "hidden_size"),
                   .heads = integer_field(config, "num_attention_heads"),
                   .feed_forward = integer_field(config, "intermediate_size"),
                   .norm_epsilon = number_field(config, "rms_norm_eps", 0, 1)};
  const Json& rope = has_field(config, "rope_parameters") ? object_field(config, "rope_parameters") : config;
  if (has_field(rope, "rope_theta")) shape.rope_base = number_field(rope, "rope_theta", 1, 1e12);
  if (has_field(rope, "rope_type") && text_field(rope, "rope_type") != "default") {
    fail("Its rope_type is \"{}\", and Lullwork reads only \"default\".", printable(text_field(rope, "rope_type")));
  }
  validate(shape);
  const Json fixed = fixed_settings(shape);
  for (const auto& [key, value] : fixed.items()) {
    if (has_field(config, key.c_str()) && config.at(key) != value) {
      fail("Its {} is {}, and Lullwork reads only {}.", key, to_text(config.at(key)), to_text(value));
    }
  }
  return shape;
}

}  // namespace

void write_hugging_face(const Path& folder, const StoredModel& model) {
  const auto write_json = [&](const char* name, const Json& json) {
    write_file_durably(folder / name, to_text(json, 2) + "\n");
  };
  write_json("config.json", config_of(model.shape));
  write_json("tokenizer.json", byte_tokenizer());
  write_json("tokenizer_config.json", {{"tokenizer_class", "PreTrainedTokenizerFast"},
                                       {"model_max_length", model.shape.context},
                                       {"model_input_names", {"input_ids", "attention_mask"}},
                                       {"clean_up_tokenization_spaces", false}});
  write_file_durably(folder / weights_file, read_file(model.weights));
}

StoredModel read_hugging_face(const Path& folder) {
  try {
    StoredModel model{shape_of(parse_json_object(read_file(folder / "config.json"), "config.json")),
                      std::filesystem::absolute(folder / weights_file)};
    if (!std::filesystem::exists(model.weights)) fail("It has no {}.", weights_file);
    if (std::filesystem::exists(folder / "tokenizer.json")) {
      const Json tokenizer = parse_json_object(read_file(folder / "tokenizer.json"), "tokenizer.json");
      if (object_field(tokenizer, "model").value("vocab", Json()) != byte_vocabulary()) {
        fail("Its tokenizer.json does not give each byte its own value as its id.");
      }
    }
    return model;
  } catch (const Error& error) {
    fail("Cannot use the model in {}. {}", folder.string(), error.what());
  }
}

}  // namespace lullwork
