// A model in the names, settings and orientation of llama.cpp.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/models/export/gguf_tokenizer.h"
#include "core/models/export/merged_weights.h"
#include "core/models/export/model_card.h"
#include "core/base/text/plain_text.h"

namespace lullwork {
namespace {

enum class Change : uint8_t { none, pair_rotations, transpose };

// A layer's module, as transformers and llama.cpp name it.
struct Part {
  std::string_view module;
  std::string_view name;
  Change change = Change::none;
};

std::vector<Part> layer_parts(const ModelShape& shape) {
  if (shape.architecture == Architecture::gpt2) {
    return {{"ln_1", "attn_norm"},
            {"attn.c_attn", "attn_qkv", Change::transpose},
            {"attn.c_proj", "attn_output", Change::transpose},
            {"ln_2", "ffn_norm"},
            {"mlp.c_fc", "ffn_up", Change::transpose},
            {"mlp.c_proj", "ffn_down", Change::transpose}};
  }
  const Change rotated = shape.architecture == Architecture::llama ? Change::pair_rotations : Change::none;
  return {{"input_layernorm", "attn_norm"},
          {"self_attn.q_proj", "attn_q", rotated},
          {"self_attn.k_proj", "attn_k", rotated},
          {"self_attn.v_proj", "attn_v"},
          {"self_attn.q_norm", "attn_q_norm"},
          {"self_attn.k_norm", "attn_k_norm"},
          {"self_attn.o_proj", "attn_output"},
          {"post_attention_layernorm", "ffn_norm"},
          {"mlp.gate_proj", "ffn_gate"},
          {"mlp.up_proj", "ffn_up"},
          {"mlp.down_proj", "ffn_down"}};
}

// transformers rotates a head's first half against its second. For Llama, llama.cpp rotates neighbours.
Tensor with_rotations_paired(const Tensor& tensor, int64_t head_width) {
  Tensor paired = tensor;
  const int64_t columns = std::ssize(tensor.values) / tensor.shape[0];
  for (int64_t row = 0; row < tensor.shape[0]; ++row) {
    const int64_t place = row % head_width;
    const int64_t source = row - place + (place / 2) + ((place % 2) * (head_width / 2));
    std::copy_n(&tensor.values[source * columns], columns, &paired.values[row * columns]);
  }
  return paired;
}

// llama.cpp divides each of a head's frequencies by one of these.
Tensor frequency_divisors(const ModelShape& shape, const RopeScaling& scaling) {
  Tensor divisors{{shape.head_width() / 2}, {}};
  for (int64_t pair = 0; pair < divisors.shape[0]; ++pair) {
    const double frequency =
        std::pow(shape.rope_base, -static_cast<double>(pair) / static_cast<double>(divisors.shape[0]));
    const double turns = static_cast<double>(scaling.original_positions) * frequency / (2 * std::numbers::pi);
    // The share of the frequency that stays unscaled.
    double kept = turns >= scaling.high_frequency_factor ? 1 : 0;
    if (turns > scaling.low_frequency_factor && turns < scaling.high_frequency_factor) {
      kept = (turns - scaling.low_frequency_factor) / (scaling.high_frequency_factor - scaling.low_frequency_factor);
    }
    divisors.values.push_back(static_cast<float>(1 / (kept + ((1 - kept) / scaling.factor))));
  }
  return divisors;
}

// llama.cpp has these only for Llama.
void require_equal_in_llama_cpp(const ModelShape& shape) {
  if (shape.architecture == Architecture::llama || shape.architecture == Architecture::gpt2) return;
  const auto refuse = [&](std::string_view what) {
    fail("llama.cpp cannot run a {} model with {}. Export it with --format hf.", name_of(shape.architecture), what);
  };
  if (shape.attention_bias) refuse("attention_bias");
  if (shape.feed_forward_bias) refuse("mlp_bias");
  if (shape.rope_scaling) refuse("llama3 RoPE scaling");
  if (shape.architecture == Architecture::qwen2 && shape.heads * shape.head_width() != shape.width) {
    refuse("a head_dim of its own");
  }
}

void add_story(GgufFile& file, const TrainedModel& model) {
  const auto add = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) file.add_text(key, plain_text(text));
  };
  add("general.name", model.story.name);
  add("general.author", model.story.about.owner);
  add("general.description", model.story.about.description);
  add("general.license", licence_identifier(model.story));
  // The file travels alone, and the volunteers' credit goes with it.
  add("lullwork.model_card", model_card(model, ExportFormat::gguf));
}

void add_sizes(GgufFile& file, const ModelShape& shape) {
  const auto key = [&](std::string_view name) { return formatted("{}.{}", name_of(shape.architecture), name); };
  file.add_count(key("vocab_size"), shape.vocabulary);
  file.add_count(key("context_length"), shape.positions());
  file.add_count(key("block_count"), shape.layers);
  file.add_count(key("embedding_length"), shape.width);
  file.add_count(key("feed_forward_length"), shape.feed_forward);
  file.add_count(key("attention.head_count"), shape.heads);
  if (shape.architecture == Architecture::gpt2) {
    file.add_real(key("attention.layer_norm_epsilon"), shape.norm_epsilon);
    return;
  }
  file.add_count(key("attention.head_count_kv"), shape.key_value_heads());
  file.add_count(key("attention.key_length"), shape.head_width());
  file.add_count(key("attention.value_length"), shape.head_width());
  file.add_real(key("attention.layer_norm_rms_epsilon"), shape.norm_epsilon);
  file.add_count(key("rope.dimension_count"), shape.head_width());
  file.add_real(key("rope.freq_base"), shape.rope_base);
}

// Its weight and its bias, as far as the model has them.
void add_module(GgufFile& file, const MergedWeights& weights, const Part& part, int64_t head_width) {
  for (const char* suffix : {".weight", ".bias"}) {
    const auto found = weights.layout().find(std::string(part.module) + suffix);
    if (found == weights.layout().end()) continue;
    Shape shape = found->second;
    const Change change = part.change == Change::transpose && shape.size() == 1 ? Change::none : part.change;
    if (change == Change::transpose) std::ranges::reverse(shape);
    file.add_tensor(std::string(part.name) + suffix, shape, [&weights, found, change, head_width] {
      Tensor tensor = weights.tensor(found->first);
      if (change == Change::transpose) return transposed(tensor);
      if (change == Change::pair_rotations) return with_rotations_paired(tensor, head_width);
      return tensor;
    });
  }
}

void add_tensors(GgufFile& file, const ModelShape& shape, const MergedWeights& weights) {
  const auto add = [&](const Part& part) { add_module(file, weights, part, shape.head_width()); };
  const ModuleNames names = module_names(shape);
  add({names.embedding, "token_embd"});
  if (!names.positions.empty()) add({names.positions, "position_embd"});
  if (shape.rope_scaling) {
    const Tensor divisors = frequency_divisors(shape, *shape.rope_scaling);
    file.add_tensor("rope_freqs.weight", divisors.shape, [divisors] { return Tensor(divisors); });
  }
  for (int64_t layer = 0; layer < shape.layers; ++layer) {
    for (const Part& part : layer_parts(shape)) {
      add({names.in_layer(layer, part.module), formatted("blk.{}.{}", layer, part.name), part.change});
    }
  }
  add({names.final_norm, "output_norm"});
  // Without it, llama.cpp uses the embedding.
  if (!shape.tied_head) add({names.head, "output"});
}

}  // namespace

void write_gguf(const Path& file, const TrainedModel& model) {
  if (model.shape.is_mixture()) fail("Lullwork writes no GGUF of a mixture of experts. Export it with --format hf.");
  require_equal_in_llama_cpp(model.shape);
  GgufFile gguf;
  gguf.add_text("general.architecture", name_of(model.shape.architecture));
  gguf.add_text("general.type", "model");
  // All tensors are fp32.
  gguf.add_count("general.file_type", 0);
  gguf.add_count("lullwork.export", export_version);
  add_story(gguf, model);
  add_sizes(gguf, model.shape);
  add_tokenizer(gguf, model.tokenizer, model.shape.vocabulary);
  const MergedWeights weights(model);
  add_tensors(gguf, model.shape, weights);
  gguf.write(file);
}

}  // namespace lullwork
