// Writes the two kinds of folder: a whole model for transformers, and an adapter for PEFT.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/models/export/merged_weights.h"
#include "core/models/export/model_card.h"
#include "core/models/export/weight_files.h"

namespace lullwork {
namespace {

void write_json(const Path& file, const Json& json) { write_file_durably(file, to_text(json, 2) + "\n"); }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// An absent token is stated as null, since transformers otherwise assumes its own default.
Json token_ids(const Tokenizer& tokenizer) {
  Json ids = {{"bos_token_id", nullptr}, {"eos_token_id", nullptr}, {"pad_token_id", nullptr}};
  // transformers begins an empty prompt with bos_token_id. In a model with no start token, a text follows the end
  // token.
  if (const auto end = tokenizer.end_token()) ids["bos_token_id"] = *end;
  const Json own = tokenizer.generation_settings();
  for (const char* key : {"bos_token_id", "pad_token_id"}) ids[key] = own.value(key, ids.at(key));
  const std::vector<uint32_t> stops = tokenizer.stop_tokens();
  if (!stops.empty()) ids["eos_token_id"] = stops.size() == 1 ? Json(stops.front()) : Json(stops);
  return ids;
}

Json config_of(const ModelShape& shape, const Tokenizer& tokenizer, WeightType type) {
  Json config = shape.family->write_config(shape);
  config["architectures"] = Json::array({shape.family->hugging_face_class()});
  config["model_type"] = shape.family->name();
  config["lullwork_export"] = export_version;
  config["dtype"] = type == WeightType::bf16 ? "bfloat16" : formatted("float{}", type == WeightType::f16 ? 16 : 32);
  config["torch_dtype"] = config.at("dtype");
  config.update(token_ids(tokenizer));
  return config;
}

Json generation_config_of(const Tokenizer& tokenizer) {
  Json config = tokenizer.generation_settings();
  config.update(token_ids(tokenizer));
  if (const auto end = tokenizer.end_token(); end && config.at("pad_token_id").is_null()) config["pad_token_id"] = *end;
  return config;
}

Json adapter_config_of(const AdapterFolder& about) {
  std::set<std::string> targets;
  for (const auto& [name, shape] : about.layout) {
    const std::string module = name.substr(0, name.size() - std::string_view(adapter_a_suffix).size());
    targets.insert(about.names_each_module ? module : module.substr(module.rfind('.') + 1));
  }
  const double alpha = about.adapter.alpha;
  return {{"peft_type", "LORA"},
          {"task_type", "CAUSAL_LM"},
          {"base_model_name_or_path", text_or_null(about.base)},
          {"revision", text_or_null(about.base_revision)},
          {"r", about.adapter.rank},
          // Strict readers expect an integer here.
          {"lora_alpha", alpha == std::floor(alpha) ? Json(static_cast<int64_t>(alpha)) : Json(alpha)},
          {"lora_dropout", 0.0},
          {"bias", "none"},
          {"target_modules", targets},
          {"fan_in_fan_out", about.inputs_first},
          {"inference_mode", true}};
}

}  // namespace

void write_tokenizer_files(const Path& folder, const Tokenizer& tokenizer) {
  tokenizer.save(folder);
  write_json(folder / "generation_config.json", generation_config_of(tokenizer));
}

void write_model_folder(const Path& folder, const ModelShape& shape, const Tokenizer& tokenizer,
                        const TensorMaker& make, WeightSharding sharding, WeightType type) {
  write_weight_files(folder, model_layout(shape), make,
                     sharding == WeightSharding::single_file ? INT64_MAX : default_max_file_bytes, type);
  write_tokenizer_files(folder, tokenizer);
  write_json(folder / "config.json", config_of(shape, tokenizer, type));
}

AdapterFolder adapter_folder_of(const TrainedModel& model) {
  return {.layout = trained_layout(model.shape),
          .adapter = model.shape.adapter,
          .inputs_first = stores_inputs_first(model.shape),
          .base = model.card_info.base_model,
          .base_revision = model.card_info.base_revision,
          .weight_type = model.weight_type};
}

void write_adapter_folder(const Path& folder, const AdapterFolder& about, const TensorMaker& make) {
  Layout layout;
  for (const auto& [name, shape] : about.layout) layout[std::string(peft_prefix) + name] = shape;
  write_weight_file(
      folder / "adapter_model.safetensors", layout,
      [&](const std::string& key) { return make(key.substr(peft_prefix.size())); }, about.weight_type);
  write_json(folder / "adapter_config.json", adapter_config_of(about));
}

void write_hugging_face(const Path& folder, const TrainedModel& model, WeightSharding sharding) {
  const MergedWeights weights(model);
  write_model_folder(
      folder, model.shape, model.tokenizer, [&](const std::string& name) { return weights.tensor(name); }, sharding,
      model.weight_type);
  write_file_durably(folder / "README.md", model_card(model, ExportFormat::hugging_face));
}

void require_adapter(const ModelShape& shape) {
  if (!shape.has_adapter())
    fail("This project trains the whole model, so it has no adapter for PEFT. Export it with --format hf or gguf.");
}

void write_peft(const Path& folder, const TrainedModel& model) {
  require_adapter(model.shape);
  require_layout(layout_of(model.trained), trained_layout(model.shape), "snapshot");
  write_adapter_folder(folder, adapter_folder_of(model),
                       [&](const std::string& name) { return model.trained.at(name); });
  write_tokenizer_files(folder, model.tokenizer);
  write_file_durably(folder / "README.md", model_card(model, ExportFormat::peft));
}

}  // namespace lullwork
