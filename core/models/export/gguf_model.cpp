// Writes a model as GGUF, with the metadata that llama.cpp expects.
#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/architecture/rope.h"
#include "core/base/text/plain_text.h"
#include "core/base/text/text.h"
#include "core/models/export/gguf_tensors.h"
#include "core/models/export/gguf_tokenizer.h"
#include "core/models/export/model_card.h"

namespace lullwork {
namespace {

// If the name has "phi-3" or "phi3" in it, llama.cpp lets special tokens swallow the spaces after them, as Phi-3's do,
// and cannot load a vocabulary that lacks Phi-3's tokens. So the name must say that exactly if the tokenizer is
// Phi-3's.
std::string name_for_llama_cpp(const TrainedModel& model) {
  std::string name = plain_text(model.card_info.name);
  for (const char* const word : {"phi-3", "phi3"}) {
    for (size_t start = 0; (start = lower_case(name).find(word)) != std::string::npos;)
      name.replace(start + 3, std::string_view(word).size() - 3, " 3");
  }
  const auto is_one_token = [&](const char* text) { return model.tokenizer.encode(text).size() == 1; };
  const bool is_phi3 = std::ranges::all_of(std::array{"</s> ", "<unk>", "<s>", "<|endoftext|>"}, is_one_token);
  return is_phi3 ? name + " (Phi-3)" : name;
}

// These are llama.cpp's numbers for a file whose matrices mostly have one type, in the order of WeightType.
constexpr std::array<int64_t, 5> llama_file_types = {0, 32, 1, 7, 2};

void add_card_info(GgufFile& file, const TrainedModel& model) {
  const auto add = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) file.add_text(key, plain_text(text));
  };
  add("general.name", name_for_llama_cpp(model));
  add("general.author", model.card_info.about.owner);
  add("general.description", model.card_info.about.description);
  add("general.license", licence_identifier(model.card_info));
  // The file is passed on without a folder, so the card that credits the volunteers goes inside it.
  add("lullwork.model_card", model_card(model, ExportFormat::gguf));
}

void add_sampling(GgufFile& file, const Json& settings) {
  for (const auto& [key, gguf_key] : {std::pair("temperature", "temp"),
                                      {"top_p", "top_p"},
                                      {"min_p", "min_p"},
                                      {"repetition_penalty", "penalty_repeat"}}) {
    if (settings.contains(key))
      file.add_float(formatted("general.sampling.{}", gguf_key), settings.at(key).get<double>());
  }
  if (settings.contains("top_k")) file.add_integer("general.sampling.top_k", settings.at("top_k").get<int32_t>());
}

void add_rope(GgufFile& file, const ModelShape& shape, const std::string& prefix) {
  file.add_count(prefix + "dimension_count", shape.rotated_width());
  file.add_float(prefix + "freq_base", shape.rope_base);
  if (shape.window.rope_base > 0) file.add_float(prefix + "freq_base_swa", shape.window.rope_base);
  if (!shape.rope_scaling || shape.rope_scaling->kind == RopeKind::llama3) return;
  const RopeScaling& scaling = *shape.rope_scaling;
  if (scaling.kind != RopeKind::longrope) {
    file.add_text(prefix + "scaling.type", name_of(scaling.kind));
    file.add_float(prefix + "scaling.factor", scaling.factor);
  }
  if (scaling.kind == RopeKind::linear) return;
  file.add_count(prefix + "scaling.original_context_length", scaling.original_positions);
  // llama.cpp applies YaRN's usual factor by itself.
  file.add_float(
      prefix + "scaling.attn_factor",
      scaling.attention_factor / (scaling.kind == RopeKind::yarn ? usual_yarn_attention_factor(scaling.factor) : 1));
}

void add_sizes(GgufFile& file, const ModelShape& shape, const GgufMapping& mapping) {
  const auto key = [&](std::string_view name) { return formatted("{}.{}", mapping.architecture, name); };
  file.add_count(key("vocab_size"), shape.vocabulary);
  // Where llama.cpp ignores a sliding window, it computes the model rightly only within that window.
  file.add_count(key("context_length"),
                 shape.window.tokens > 0 && !mapping.keeps_window ? shape.window.tokens : shape.positions());
  if (mapping.keeps_window && shape.window.tokens > 0)
    file.add_count(key("attention.sliding_window"), shape.window.tokens);
  file.add_count(key("block_count"), shape.layers);
  file.add_count(key("embedding_length"), shape.width);
  file.add_count(key("feed_forward_length"), shape.feed_forward);
  file.add_count(key("attention.head_count"), shape.heads);
  const bool is_rms = shape.family->norm() != NormKind::layer_norm;
  file.add_float(key(is_rms ? "attention.layer_norm_rms_epsilon" : "attention.layer_norm_epsilon"), shape.norm_epsilon);
  if (shape.is_mixture()) {
    file.add_count(key("expert_count"), shape.mixture.experts);
    file.add_count(key("expert_used_count"), shape.mixture.chosen);
  }
  if (mapping.has_multipliers) {
    const Multipliers& multipliers = shape.multipliers;
    file.add_float(key("embedding_scale"), multipliers.embedding);
    file.add_float(key("residual_scale"), multipliers.residual);
    file.add_float(key("attention.scale"), multipliers.attention);
    file.add_float(key("logit_scale"), multipliers.logits_divisor);
  }
  if (shape.has_learned_positions()) return;
  file.add_count(key("attention.head_count_kv"), shape.key_value_heads());
  file.add_count(key("attention.key_length"), shape.head_width());
  file.add_count(key("attention.value_length"), shape.head_width());
  add_rope(file, shape, key("rope."));
}

}  // namespace

void write_gguf(const Path& file, const TrainedModel& model) {
  const GgufMapping mapping = model.shape.family->gguf_mapping(model.shape);
  GgufFile gguf;
  gguf.add_text("general.architecture", mapping.architecture);
  gguf.add_text("general.type", "model");
  gguf.add_count("general.file_type", llama_file_types.at(static_cast<size_t>(model.weight_type)));
  if (is_quantised(model.weight_type)) gguf.add_count("general.quantization_version", 2);
  gguf.add_count("lullwork.export", export_version);
  add_card_info(gguf, model);
  add_sampling(gguf, model.tokenizer.generation_settings());
  add_sizes(gguf, model.shape, mapping);
  add_tokenizer(gguf, model.tokenizer, model.shape.vocabulary);
  const MergedWeights weights(model);
  add_tensors(gguf, model, mapping, weights);
  gguf.write(file);
}

}  // namespace lullwork
