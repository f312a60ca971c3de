#include "core/owner/create/sized_settings.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/methods/catalogue.h"
#include "core/methods/evolve/genome.h"
#include "core/models/recipes/presets.h"

namespace lullwork {
namespace {

constexpr int64_t least_learnt_vocabulary = 2048;
constexpr Mixture usual_mixture{.experts = 4, .chosen = 2, .balance = 0.01};
constexpr int64_t usual_groups = 4;
constexpr int64_t usual_generations = 40;
// Candidates are scored on the same rows, so this many tell small differences apart.
constexpr int64_t scored_tokens = 16384;
// More pairs tell more than more rows for each.
constexpr int64_t noise_tokens = 128;

// Applies the overrides after each step, since each follows from some settings and may itself be overridden.
ProjectSettings worked_out(ProjectSettings settings, const Overrides& overrides,
                           std::initializer_list<std::function<void(ProjectSettings&)>> steps) {
  const auto apply_overrides = [&] {
    for (const auto& [key, value] : overrides) {
      const Setting setting = find_setting(settings, key);
      if (setting.key == std::string_view("preset") || setting.key == std::string_view("model.source")) {
        fail("Choose the model with --model.");
      }
      setting.set(value);
    }
  };
  try {
    apply_overrides();
    for (const auto& step : steps) {
      step(settings);
      apply_overrides();
    }
    validate(settings);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return settings;
}

void make_mixture(ModelShape& model, int64_t parents) {
  if (model.is_mixture() && parents == 0) return;
  if (model.architecture != Architecture::llama || model.attention_bias || model.feed_forward_bias) {
    fail<UsageError>(
        "A mixture is a Mixtral model, so its experts must be Llama models without biases. These are {}{}.",
        name_of(model.architecture), model.architecture == Architecture::llama ? " with biases" : "");
  }
  model.architecture = Architecture::mixtral;
  model.mixture = usual_mixture;
  if (parents > 1) model.mixture.experts = parents;
}

void suit_crowd(ProjectSettings& settings) {
  const int64_t crowd = std::max<int64_t>(2, settings.volunteers);
  if (settings.trains_experts()) settings.experts.count = crowd;
  if (settings.has_stages())
    settings.split = {.bits = 8, .stages = std::min({crowd, settings.model.layers, max_stages})};
  settings.noise.pairs = std::clamp<int64_t>(8 * settings.volunteers, 32, max_noise_pairs);
  settings.noise.rows = std::max<int64_t>(1, noise_tokens / settings.model.context);
}

// For project.toml, which people read.
double scaled(double rate, double factor) { return std::round(rate * factor * 1e7) / 1e7; }

// Units that cannot see each other's work cost most where rounds are few.
void shorten_units(ProjectSettings& settings, int64_t wanted_rounds) {
  constexpr int64_t fewest_steps = 10;
  Recipe& recipe = settings.recipe;
  const int64_t all_steps = settings.tokens / (recipe.rows_per_step * settings.model.context);
  const int64_t steps = std::max(fewest_steps, all_steps / wanted_rounds);
  if (steps >= recipe.steps) return;
  // So that a shorter unit's noise moves the weights as far.
  const double quicker = std::sqrt(static_cast<double>(recipe.steps) / static_cast<double>(steps));
  recipe.steps = steps;
  auto& inner = recipe.optimiser;
  inner.muon_rate = scaled(inner.muon_rate, quicker);
  inner.adam_rate = scaled(inner.adam_rate, quicker);
  inner.muon_momentum = std::min(inner.muon_momentum, 0.85);
  inner.adam_beta1 = std::min(inner.adam_beta1, 0.7);
}

// A delta misses the updates of one unit's time, and that acts as momentum does.
void suit_staleness(ProjectSettings& settings) {
  shorten_units(settings, 70);
  Recipe& recipe = settings.recipe;
  recipe.outer_rate = scaled(recipe.outer_rate, 0.95);
  recipe.outer_momentum = scaled(recipe.outer_momentum, 0.2);
}

// Each part makes up for the same errors as if it were alone, and together they would overshoot.
void suit_parts(ProjectSettings& settings) {
  Recipe& recipe = settings.recipe;
  const int64_t parts = settings.split.parts;
  if (parts == 1) return;
  recipe.rows_per_step = std::max(recipe.rows_per_step, parts * recipe.min_rows);
  shorten_units(settings, 100);
  recipe.outer_rate = scaled(recipe.outer_rate, 1.15 / static_cast<double>(parts));
  recipe.outer_momentum = scaled(recipe.outer_momentum, 1.125);
}

// What follows from the recipe of the default method.
void suit_method(ProjectSettings& settings) {
  const Recipe& recipe = settings.recipe;
  if (settings.method == "slices") suit_parts(settings);
  if (settings.method == "async") suit_staleness(settings);
  if (settings.has_stages()) settings.split.micro_batches = std::min(settings.split.stages, recipe.rows_per_step);
  // Trained weights bear far less noise than random ones.
  if (!settings.base_model.empty()) settings.noise.sigma = settings.model.has_adapter() ? 0.005 : 0.001;
  settings.noise.rate = 3 * settings.noise.sigma;
}

// To rank rounds, the curve needs many tokens, and also many rows, since the tokens of one row share a document.
int64_t curve_rows_for(const ModelShape& model) {
  constexpr int64_t least_rows = 32;
  constexpr int64_t least_tokens = 8192;
  return std::max(least_rows, least_tokens / model.context);
}

// An expert is trained as a crowd of one would train it.
void size_recipe(ProjectSettings& settings,
                 const std::function<Recipe(int64_t tokens, int64_t volunteers)>& recipe_for) {
  if (settings.trains_experts()) {
    settings.recipe = recipe_for(std::max<int64_t>(1, settings.tokens / settings.experts.count), 1);
    settings.recipe.outer_rate = 1;
  } else {
    settings.recipe = recipe_for(settings.tokens, settings.volunteers);
  }
  settings.recipe.sample_rows = curve_rows_for(settings.model);
}

ProjectSettings search_settings(ProjectSettings start, const FineTuningFacts& facts, const Overrides& overrides) {
  const int64_t layers = start.model.layers;
  start.search = {.parents = facts.parents};
  const auto size_genome = [&](ProjectSettings& settings) {
    SearchRules& search = settings.search;
    if (search.parents != facts.parents) fail("Choose the parents with --parent.");
    if (search.stack != 0 && (search.stack < layers || search.stack > 2 * layers))
      fail("evolve.stack must be 0, or from {} to {}: the parents have {} layers.", layers, 2 * layers, layers);
    settings.model.layers = std::max(layers, search.stack);
    search.groups = std::min(layers, usual_groups);
    search.rows = std::max<int64_t>(
        1, std::min(std::max(scored_tokens, 8 * settings.model.context), facts.data_tokens) / settings.model.context);
    settings.recipe.sample_rows = curve_rows_for(settings.model);
  };
  const auto size_population = [&](ProjectSettings& settings) {
    if (settings.search.groups > layers) fail("evolve.groups cannot exceed the parents' {} layers.", layers);
    settings.search.population = std::max(usual_population(gene_count(settings.search)), settings.volunteers);
  };
  const auto size_budget = [](ProjectSettings& settings) {
    settings.tokens = usual_generations * settings.round_recipe().rows_per_step * settings.model.context;
  };
  return worked_out(std::move(start), overrides, {size_genome, size_population, size_budget});
}

// Weights that Lullwork trained from scratch go on by their preset's recipe, unless they are frozen.
Recipe continuing_recipe(const ModelShape& model, const FineTuningFacts& facts, int64_t tokens, int64_t volunteers) {
  if (facts.preset.empty() || model.has_adapter()) return fine_tuning_recipe(model, facts, tokens, volunteers);
  Preset preset = find_preset(facts.preset);
  preset.shape = model;
  return sized_recipe(preset, tokens, volunteers);
}

}  // namespace

std::optional<std::string> override_of(const Overrides& overrides, std::string_view key) {
  std::optional<std::string> last;
  for (const auto& [typed, value] : overrides) {
    if (lower_case(trimmed(typed)) == key) last = value;
  }
  return last;
}

ProjectSettings preset_settings(const std::string& preset_name, int64_t tokenizer_size, const Overrides& overrides) {
  Preset preset = find_preset(preset_name);
  // GPUs multiply whole tiles fastest.
  const int64_t padded_size = (tokenizer_size + 63) / 64 * 64;
  preset.shape.vocabulary =
      tokenizer_size > 0 ? padded_size : std::max(preset.shape.vocabulary, least_learnt_vocabulary);
  ProjectSettings start{.name = "Untitled",
                        .method = override_of(overrides, "method").value_or("average"),
                        .preset = preset.name,
                        .tokens = preset.default_tokens,
                        .model = preset.shape};
  find_method(start.method);
  if (start.method == "lora" || start.method == "qlora")
    fail<UsageError>("The method {} adapts a pretrained model. Name one with --model, or leave out --method.",
                     start.method);
  if (start.method == "mixture") make_mixture(start.model, 0);
  const auto size = [&](ProjectSettings& settings) {
    if (settings.experts.kind.ends_with("lora") || settings.noise_kind.ends_with("lora"))
      fail("Adapters need a trained seed. Name one with --model.");
    if (settings.model.vocabulary < tokenizer_size) {
      fail("model.vocabulary must be at least the tokenizer's {} tokens.", with_commas(tokenizer_size));
    }
    preset.shape = settings.model;
    size_recipe(settings, [&](int64_t tokens, int64_t volunteers) { return sized_recipe(preset, tokens, volunteers); });
  };
  return worked_out(start, overrides, {suit_crowd, size, suit_method});
}

ProjectSettings fine_tuning_settings(const std::string& name, const ModelShape& model, const FineTuningFacts& facts,
                                     const Overrides& overrides) {
  const bool trains_all = !facts.preset.empty() || model.is_mixture();
  ProjectSettings start{.name = "Untitled",
                        .method = override_of(overrides, "method").value_or(trains_all ? "average" : "lora"),
                        .base_model = name,
                        .tokens = fine_tuning_tokens(facts),
                        .model = model};
  find_method(start.method);
  if (facts.preset.empty() || facts.conversation_tokens > 0) start.model.context = fine_tuning_context(model, facts);
  if (start.searches()) return search_settings(start, facts, overrides);
  if (start.method == "mixture") make_mixture(start.model, facts.parents);
  std::string kind = start.method;
  if (start.trains_experts() || start.uses_noise()) {
    kind = override_of(overrides, start.method + ".kind").value_or(trains_all ? "full" : "lora");
    (start.uses_noise() ? start.noise_kind : start.experts.kind) = kind;
  }
  if (kind == "lora" || kind == "qlora")
    start.model.adapter = {.rank = default_lora_rank, .quantised_base = kind == "qlora"};
  const auto scale_adapter = [](ProjectSettings& settings) {
    settings.model.adapter.alpha = 2 * static_cast<double>(settings.model.adapter.rank);
  };
  const auto size = [&](ProjectSettings& settings) {
    if (facts.parents != 1 && settings.model.mixture.experts != start.model.mixture.experts)
      fail("mixture.experts follows from the models that you have named: it is {}.", start.model.mixture.experts);
    size_recipe(settings, [&](int64_t tokens, int64_t volunteers) {
      return continuing_recipe(settings.model, facts, tokens, volunteers);
    });
  };
  return worked_out(start, overrides, {suit_crowd, scale_adapter, size, suit_method});
}

}  // namespace lullwork
