#include "core/models/recipes/presets.h"

#include <algorithm>
#include <cmath>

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
                     .optimiser = {.muon_rate = 0.01, .adam_rate = 2e-3}},
          .fewest_steps = 50};
}

// nano's recipe was chosen with lullwork sweep on WikiText-2, and confirmed on Tiny Shakespeare.
constexpr Recipe default_nano{.warmup_steps = 20,
                              .decay_share = 0.6,
                              .ramp_steps = 2,
                              .outer_rate = 1.15,
                              .outer_momentum = 0.55,
                              .optimiser = {.muon_rate = 0.015, .muon_decay = 0.03, .adam_beta1 = 0.8}};
// The presets' own recipes suit this many devices.
constexpr int64_t usual_crowd = 4;
constexpr int64_t wide_crowd = 8;
// From this many devices on, the mean averages most of the noise of 1-bit deltas away.
constexpr int64_t one_bit_crowd = 32;

// Rounds a number that goes into project.toml, which people read.
double to_4_places(double value) { return std::round(value * 1e4) / 1e4; }

}  // namespace

const std::vector<Preset>& presets() {
  // Each shape lists the vocabulary, context, layers, width, heads and feed-forward width.
  static const std::vector<Preset> all = {
      {"nano", {256, 64, 2, 64, 4, 192}, 2'048'000, 8, default_nano},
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

// The exponent makes this 500 steps for nano's 2M tokens, and about 2,000 for base's 2.5B.
int64_t needed_steps(int64_t tokens) {
  return std::llround(500 * std::pow(static_cast<double>(tokens) / 2'048'000, 0.2));
}

Recipe sized_recipe(const Preset& preset, int64_t tokens, int64_t devices) {
  // A large crowd or a small budget leaves few steps. Shorter rounds then let the volunteers still synchronise often
  // enough.
  constexpr int64_t wanted_rounds = 40;
  constexpr int64_t fewest_steps = 10;
  Recipe recipe = preset.recipe;
  // The batch stops growing with the crowd where it would cost the steps that the model needs.
  const int64_t max_rows = std::max(
      {usual_crowd * preset.rows_per_volunteer, devices, tokens / (needed_steps(tokens) * preset.shape.context)});
  recipe.rows_per_step = std::min(preset.rows_per_volunteer * devices, max_rows);
  recipe.min_rows = std::clamp<int64_t>((recipe.rows_per_step / devices) - 1, 1, recipe.min_rows);
  const int64_t total_steps = tokens / (recipe.rows_per_step * preset.shape.context);
  recipe.steps = std::clamp(total_steps / wanted_rounds, fewest_steps, recipe.steps);
  recipe.warmup_steps = std::min(recipe.warmup_steps, total_steps / 10);
  return recipe;
}

Recipe widened_recipe(Recipe recipe, const Preset& preset, int64_t tokens, int64_t devices) {
  if (devices < wide_crowd) return recipe;
  // Each device's path is mostly noise, so a wide crowd learns mainly from its outer steps, and needs more of them.
  constexpr int64_t wanted_rounds = 100;
  const int64_t step_tokens = recipe.rows_per_step * preset.shape.context;
  const int64_t total_steps = std::max<int64_t>(1, tokens / step_tokens);
  recipe.steps = std::clamp(total_steps / wanted_rounds, preset.fewest_steps, preset.recipe.steps);
  recipe.ramp_steps = std::min(recipe.ramp_steps, (recipe.steps / 5) + 1);
  recipe.decay_share = std::max(recipe.decay_share, 0.7);

  // The outer momentum remembers about half the square root of the number of rounds.
  const double rounds = static_cast<double>(total_steps) / static_cast<double>(recipe.steps);
  recipe.outer_momentum = to_4_places(std::clamp(1 - (2 / std::sqrt(rounds)), 0.5, 0.8));
  recipe.delta_bits = devices >= one_bit_crowd ? 1 : 2;
  // Signs keep less of a delta's length than four levels do.
  recipe.outer_rate = recipe.delta_bits == 1 ? 1.3 : 1;

  // The mean of n noisy steps is shorter than one by the square root of n, and the rates make up for that. A device
  // with many tokens in a step has little noise, and keeps the preset's rates.
  constexpr double noisy_tokens = 4096;
  const double noise =
      noisy_tokens / (noisy_tokens + (static_cast<double>(step_tokens) / static_cast<double>(devices)));
  const double boost = std::pow(static_cast<double>(devices) / usual_crowd, noise / 2);
  OptimiserSettings& inner = recipe.optimiser;
  inner.muon_rate = to_4_places(inner.muon_rate * boost);
  inner.adam_rate = to_4_places(inner.adam_rate * std::min(boost, 2.0));
  inner.table_rate = to_4_places(inner.muon_rate / 3);
  inner.muon_momentum = 0.85;
  inner.adam_beta1 = 0.7;
  return recipe;
}

}  // namespace lullwork
