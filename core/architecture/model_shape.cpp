#include "core/architecture/model_shape.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/architecture/model_layout.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int64_t max_weights = 16'000'000'000;
constexpr std::array<std::string_view, 4> rope_kind_names = {"llama3", "linear", "yarn", "longrope"};

template <class Number>
void require_between(std::string_view name, Number value, Number least, Number most) {
  const bool inside = value >= least && value <= most;
  if (!inside) fail("The model's {} is {}, and must be from {} to {}.", name, value, least, most);
}

void validate_heads(const ModelShape& model) {
  require_between<int64_t>("heads", model.heads, 1, 256);
  require_between<int64_t>("key_value_heads", model.stated_key_value_heads, 0, model.heads);
  require_between<int64_t>("head_width", model.stated_head_width, 0, 1024);
  if (model.heads % model.key_value_heads() != 0) {
    fail("The model's heads ({}) must be a multiple of its key-value heads ({}).", model.heads,
         model.key_value_heads());
  }
  const bool fills_width = model.head_width() * model.heads == model.width;
  if (model.has_learned_positions() && (!fills_width || model.key_value_heads() != model.heads)) {
    fail("{} divides its width ({}) evenly among its heads ({}), and each has its own keys and values.",
         model.family->title(), model.width, model.heads);
  }
  if (model.has_learned_positions()) return;
  if (model.stated_head_width == 0 && model.width % (2 * model.heads) != 0) {
    fail("The model's width ({}) must be a multiple of twice its heads ({}): positions rotate each head in pairs.",
         model.width, model.heads);
  } else if (model.head_width() % 2 != 0) {
    fail("The model's head_width ({}) must be even: positions rotate each head in pairs.", model.head_width());
  }
  require_between<int64_t>("rotated width", model.stated_rotated_width, 0, model.head_width());
  if (model.rotated_width() % 2 != 0) fail("The model must rotate an even number of channels in each head.");
}

void validate_window(const ModelShape& model) {
  const SlidingWindow& window = model.window;
  if (window != SlidingWindow{}) require_between<int64_t>("sliding window", window.tokens, 1, 1 << 24);
  if (window.rope_base != 0) require_between("local RoPE base", window.rope_base, 1.0, 1e12);
}

void validate_multipliers(const Multipliers& multipliers) {
  require_between("embedding multiplier", multipliers.embedding, 1e-6, 1e6);
  require_between("residual multiplier", multipliers.residual, 1e-6, 1e6);
  require_between("attention multiplier", multipliers.attention, 0.0, 1e6);
  require_between("logits scaling", multipliers.logits_divisor, 1e-6, 1e6);
}

void validate_scaling(const RopeScaling& scaling, int64_t pairs) {
  require_between("RoPE attention_factor", scaling.attention_factor, 1e-3, 1e3);
  const int64_t divisors = scaling.kind == RopeKind::longrope ? pairs : 0;
  for (const std::vector<double>* list : {&scaling.short_divisors, &scaling.long_divisors}) {
    if (std::ssize(*list) != divisors)
      fail("The model's RoPE has a list of {} factors, and needs {}.", list->size(), divisors);
    for (const double divisor : *list) require_between("LongRoPE factor", divisor, 1e-3, 1e6);
  }
  require_between("RoPE factor", scaling.factor, 1.0, 1e6);
  require_between("RoPE low_freq_factor", scaling.low_frequency_factor, 1e-3, 1e6);
  require_between("RoPE high_freq_factor", scaling.high_frequency_factor, scaling.low_frequency_factor, 1e6);
  require_between<int64_t>("RoPE original positions", scaling.original_positions, 1, 1 << 24);
}

std::string mixture_family_titles() {
  std::vector<std::string> titles;
  for (const FamilyRef family : model_families()) {
    if (family->feed_forward() == FeedForwardKind::mixture_of_experts) titles.emplace_back(family->title());
  }
  return joined(titles, " or ");
}

void validate_mixture(const ModelShape& model) {
  if (!model.is_mixture()) {
    if (model.mixture != Mixture{}) fail("Only a {} model has a mixture of experts.", mixture_family_titles());
    return;
  }
  require_between<int64_t>("number of experts", model.mixture.experts, 2, max_mixture_experts);
  require_between<int64_t>("number of experts for a token", model.mixture.chosen, 1, model.mixture.experts);
  require_between("balance", model.mixture.balance, 0.0, 10.0);
  if (model.attention_bias || model.feed_forward_bias) fail("A {} model has no biases.", model.family->title());
  if (model.has_adapter()) fail("A mixture of experts cannot have an adapter. Train all of it with --method mixture.");
}

}  // namespace

std::string_view name_of(RopeKind kind) { return rope_kind_names.at(static_cast<size_t>(kind)); }

std::optional<RopeKind> rope_kind_named(std::string_view name) {
  const auto index = std::ranges::find(rope_kind_names, name) - rope_kind_names.begin();
  return index == std::ssize(rope_kind_names) ? std::nullopt : std::optional(static_cast<RopeKind>(index));
}

void validate(const ModelShape& model) {
  require_between<int64_t>("vocabulary", model.vocabulary, 2, 1 << 20);
  require_between<int64_t>("positions", model.stated_positions, 0, 1 << 24);
  require_between<int64_t>("context", model.context, 2, 1 << 17);
  if (model.context > model.positions()) {
    fail("The model knows {} positions, so its context cannot be {}.", model.positions(), model.context);
  }
  require_between<int64_t>("layers", model.layers, 1, max_model_layers);
  require_between<int64_t>("width", model.width, 2, 1 << 15);
  require_between<int64_t>("feed_forward", model.feed_forward, 1, 1 << 17);
  require_between("rope_base", model.rope_base, 1.0, 1e12);
  require_between("norm_epsilon", model.norm_epsilon, 1e-12, 1.0);
  validate_heads(model);
  validate_mixture(model);
  validate_window(model);
  validate_multipliers(model.multipliers);
  if (model.rope_scaling) validate_scaling(*model.rope_scaling, model.rotated_width() / 2);
  if (model.adapter != Adapter{}) {
    require_between<int64_t>("LoRA rank", model.adapter.rank, 1, 1024);
    require_between("LoRA alpha", model.adapter.alpha, 1e-3, 1e6);
  }
  require_between<int64_t>("number of weights", element_count(model_layout(model)), 1, max_weights);
}

}  // namespace lullwork
