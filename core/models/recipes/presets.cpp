#include "core/models/recipes/presets.h"

#include <algorithm>

#include "core/base/error.h"

namespace lullwork {
namespace {

Preset large_preset(std::string name, ModelShape shape, int64_t tokens, int64_t rows_per_volunteer) {
  shape.tied_head = true;
  return {.name = std::move(name),
          .shape = shape,
          .default_tokens = tokens,
          .rows_per_volunteer = rows_per_volunteer,
          .recipe = {.deviation = 0.02,
                     .steps = 50,
                     .min_rows = 8,
                     .warmup_steps = 100,
                     .optimiser = {.muon_rate = 0.01, .adam_rate = 2e-3}}};
}

// Both of nano's recipes were chosen with lullwork sweep on WikiText-2, and confirmed on Tiny Shakespeare.
constexpr Recipe default_nano{.warmup_steps = 20,
                              .decay_share = 0.6,
                              .ramp_steps = 2,
                              .outer_rate = 1.15,
                              .outer_momentum = 0.55,
                              .optimiser = {.muon_rate = 0.015, .muon_decay = 0.03, .adam_beta1 = 0.8}};
// The mean of many deltas is shorter and less noisy than one delta, so a large crowd uses higher learning rates and
// shorter rounds.
constexpr Recipe large_crowd_nano{
    .steps = 10,
    .decay_share = 0.7,
    .ramp_steps = 2,
    .outer_rate = 1,
    .optimiser = {.muon_rate = 0.03, .muon_momentum = 0.85, .adam_rate = 0.012, .adam_beta1 = 0.7}};

}  // namespace

const std::vector<Preset>& presets() {
  // Each shape lists the vocabulary, context, layers, width, heads and feed-forward width.
  static const std::vector<Preset> all = {
      {"nano", {256, 64, 2, 64, 4, 192}, 2'048'000, 8, default_nano, large_crowd_nano},
      {"tiny", {256, 64, 4, 128, 4, 384}, 6'144'000, 6, {.optimiser = {.adam_rate = 3e-3}}},
      large_preset("small", {8192, 512, 8, 512, 8, 1408}, 600'000'000, 128),
      large_preset("base", {32768, 1024, 14, 768, 12, 2048}, 2'500'000'000, 128),
      large_preset("medium", {32768, 1024, 25, 1024, 16, 2816}, 7'000'000'000, 64)};
  return all;
}

const Preset& find_preset(std::string_view name) {
  std::vector<std::string> names;
  for (const Preset& preset : presets()) {
    if (preset.name == name) return preset;
    names.push_back(preset.name);
  }
  fail<UsageError>(
      "There is no preset \"{}\". Choose one of: {}. A pretrained model is a folder, or a hub name such as "
      "distilbert/distilgpt2.",
      name, joined(names, ", "));
}

Recipe sized_recipe(const Preset& preset, int64_t tokens, int64_t volunteers) {
  // A large crowd or a small budget leaves few steps. Shorter rounds then let the volunteers still synchronise often
  // enough.
  constexpr int64_t wanted_rounds = 40;
  constexpr int64_t fewest_steps = 10;
  constexpr int64_t large_crowd = 8;
  constexpr int64_t wanted_steps = 500;
  Recipe recipe = volunteers >= large_crowd ? preset.large_crowd_recipe.value_or(preset.recipe) : preset.recipe;
  // Beyond a crowd of that size, the batch stops growing, since too few steps cost more loss than small units do.
  const int64_t max_rows = std::max({large_crowd * preset.rows_per_volunteer, (recipe.min_rows + 1) * volunteers,
                                     tokens / (wanted_steps * preset.shape.context)});
  recipe.rows_per_step = std::min(preset.rows_per_volunteer * volunteers, max_rows);
  const int64_t total_steps = tokens / (recipe.rows_per_step * preset.shape.context);
  recipe.steps = std::clamp(total_steps / wanted_rounds, fewest_steps, recipe.steps);
  recipe.warmup_steps = std::min(recipe.warmup_steps, total_steps / 10);
  return recipe;
}

}  // namespace lullwork
