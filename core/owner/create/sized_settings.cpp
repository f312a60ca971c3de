#include "core/owner/create/sized_settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/methods/common/sizing.h"
#include "core/models/recipes/presets.h"
#include "core/owner/create/crowd_width.h"

namespace lullwork {
namespace {

constexpr int64_t min_learnt_vocabulary = 2048;

void apply_overrides(ProjectSettings& settings, const Overrides& overrides) {
  for (const auto& [key, value] : overrides) {
    const Setting setting = find_setting(settings, key);
    if (setting.key() == "preset" || setting.key() == "model.source") fail("Choose the model with --model.");
    // The last method that is named has been chosen already, and an earlier one would replace it.
    if (setting.key() != "method") setting.set_from_text(value);
  }
}

// The method's own settings come first, since they may shape the model, and the model determines which keys there are.
void shape_model_for_method(ProjectSettings& settings, const StartingPoint& start, const Overrides& overrides) {
  settings.method->choose_defaults(start);
  for (const Setting& setting : settings.method->settings()) {
    if (const std::optional<std::string> value = override_of(overrides, setting.key())) setting.set_from_text(*value);
  }
  settings.method->shape_model(settings.model, start);
}

ProjectSettings with_recipe(ProjectSettings settings, const StartingPoint& start, const Overrides& overrides) {
  for (const auto& step : settings.method->sizing_steps(settings, start)) {
    step();
    apply_overrides(settings, overrides);
  }
  validate(settings);
  return settings;
}

ProjectSettings with_width_and_recipe(ProjectSettings settings, const StartingPoint& start, const Overrides& overrides,
                                      const PlanFacts& facts) {
  if (!settings.method->traits().averages_deltas || override_of(overrides, "devices"))
    return with_recipe(settings, start, overrides);
  const auto sized_for = [&](int64_t devices) {
    settings.devices = devices;
    return with_recipe(settings, start, overrides);
  };
  const bool fine_tunes = start.is_trained && (start.facts.preset.empty() || settings.model.has_adapter());
  const CrowdWidth width = choose_width(
      settings.volunteers, fine_tunes ? fine_tuning_steps : needed_steps(settings.tokens), facts, sized_for);
  ProjectSettings chosen = sized_for(width.devices);
  // With zero, the width follows `volunteers` if the owner changes that later.
  if (chosen.devices == chosen.volunteers) chosen.devices = 0;
  if (!override_of(overrides, "recipe.min_unit_seconds")) chosen.recipe.min_unit_seconds = width.min_unit_seconds;
  return chosen;
}

// Within one project, each seat should change hands a few times if devices are waiting.
void choose_seat_rounds(ProjectSettings& settings, const Overrides& overrides) {
  if (!override_of(overrides, "server.seat_rounds"))
    settings.seats.rounds =
        std::clamp<int64_t>(settings.method->expected_rounds(settings) / 4, 4, settings.seats.rounds);
}

// `check_model` gets the model as the method has shaped it, and the same model with the owner's overrides.
ProjectSettings sized(ProjectSettings settings, const StartingPoint& start, const Overrides& overrides,
                      const PlanFacts& facts,
                      const std::function<void(const ModelShape& shaped, const ModelShape& overridden)>& check_model) {
  // Every result must cross the owner's connection anyway, and arrives sooner without the detour.
  settings.bucket.takes_uploads = false;
  try {
    shape_model_for_method(settings, start, overrides);
    const ModelShape shaped = settings.model;
    apply_overrides(settings, overrides);
    check_model(shaped, settings.model);
    settings.model.adapter.alpha = 2 * static_cast<double>(settings.model.adapter.rank);
    apply_overrides(settings, overrides);
    settings = with_width_and_recipe(settings, start, overrides, facts);
    choose_seat_rounds(settings, overrides);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return settings;
}

Preset preset_for(const std::string& name, const ModelShape& model) {
  Preset preset = find_preset(name);
  preset.shape = model;
  return preset;
}

Recipe preset_recipe(const std::string& name, const ModelShape& model, int64_t tokens, int64_t volunteers) {
  return sized_recipe(preset_for(name, model), tokens, volunteers);
}

Recipe widened_preset_recipe(const std::string& name, const TrainingSettings& settings, const Overrides& overrides) {
  Preset preset = preset_for(name, settings.model);
  // The outer momentum must follow from the rounds that the owner has chosen.
  if (override_of(overrides, "recipe.steps")) preset.fewest_steps = preset.recipe.steps = settings.recipe.steps;
  return widened_recipe(settings.recipe, preset, settings.tokens, settings.width());
}

Recipe with_curve_rows(Recipe recipe, const ModelShape& model) {
  recipe.sample_rows = curve_rows_for(model);
  return recipe;
}

}  // namespace

std::optional<std::string> override_of(const Overrides& overrides, std::string_view key) {
  std::optional<std::string> last;
  for (const auto& [typed, value] : overrides) {
    if (lower_case(trimmed(typed)) == key) last = value;
  }
  return last;
}

std::optional<AnyMethodSpec> method_in(const Overrides& overrides) {
  const std::optional<std::string> name = override_of(overrides, "method");
  if (!name) return std::nullopt;
  return find_method(*name);
}

std::vector<WeightedRule> default_reward_rules(const FineTuningFacts& facts, const Overrides& overrides) {
  std::vector<WeightedRule> rules;
  for (const RewardRule rule : {RewardRule::program, RewardRule::pattern}) {
    if (!override_of(overrides, "reward." + name_of(rule)).value_or("").empty()) rules.push_back({rule});
  }
  return rules.empty() ? parse_reward_rules(facts.prompts.reward_rules) : rules;
}

ProjectSettings preset_settings(const std::string& preset_name, int64_t tokenizer_size, const Overrides& overrides) {
  const Preset& preset = find_preset(preset_name);
  StartingPoint start{.model = preset.shape};
  // The vocabulary is padded because GPUs multiply whole tiles fastest.
  const int64_t padded_size = (tokenizer_size + 63) / 64 * 64;
  start.model.vocabulary = tokenizer_size > 0 ? padded_size : std::max(preset.shape.vocabulary, min_learnt_vocabulary);
  start.default_recipe = [&](const ModelShape& model, int64_t tokens, int64_t volunteers) {
    return with_curve_rows(preset_recipe(preset.name, model, tokens, volunteers), model);
  };
  start.widened_recipe = [&](const TrainingSettings& settings) {
    return widened_preset_recipe(preset.name, settings, overrides);
  };

  ProjectSettings settings;
  settings.name = "Untitled";
  settings.method = method_in(overrides).value_or(default_method());
  settings.preset = preset.name;
  settings.tokens = preset.default_tokens;
  settings.model = start.model;
  if (settings.method->traits().needs_trained_model) {
    fail<UsageError>("The method {} adapts a pretrained model. Name one with --model, or leave out --method.",
                     settings.method->name());
  }
  return sized(std::move(settings), start, overrides, {},
               [&](const ModelShape& /*shaped*/, const ModelShape& overridden) {
                 if (overridden.vocabulary < tokenizer_size)
                   fail("model.vocabulary must be at least the tokenizer's {} tokens.", with_commas(tokenizer_size));
               });
}

ProjectSettings fine_tuning_settings(const std::string& name, const ModelShape& model, const FineTuningFacts& facts,
                                     const Overrides& overrides, const PlanFacts& plan_facts) {
  StartingPoint start{.model = model, .is_trained = true, .facts = facts};
  if (facts.preset.empty() || facts.conversation_tokens > 0) start.model.context = fine_tuning_context(model, facts);
  // Weights that Lullwork trained from scratch go on by their preset's recipe, unless they are frozen.
  start.default_recipe = [&](const ModelShape& trained, int64_t tokens, int64_t volunteers) {
    const bool continues_preset = !facts.preset.empty() && !trained.has_adapter();
    return with_curve_rows(continues_preset ? preset_recipe(facts.preset, trained, tokens, volunteers)
                                            : fine_tuning_recipe(trained, facts, tokens, volunteers),
                           trained);
  };
  start.widened_recipe = [&](const TrainingSettings& settings) {
    const bool continues_preset = !facts.preset.empty() && !settings.model.has_adapter();
    return continues_preset ? widened_preset_recipe(facts.preset, settings, overrides) : settings.recipe;
  };

  ProjectSettings settings;
  settings.name = "Untitled";
  settings.method =
      method_in(overrides).value_or(start.prefers_adapter() ? default_fine_tuning_method() : default_method());
  settings.base_model = name;
  settings.tokens = fine_tuning_tokens(facts);
  settings.reward.rules = default_reward_rules(facts, overrides);
  settings.model = start.model;
  return sized(
      std::move(settings), start, overrides, plan_facts, [&](const ModelShape& shaped, const ModelShape& overridden) {
        // Only a single parent can be copied into any number of experts.
        if (facts.parents != 1 && overridden.mixture.experts != shaped.mixture.experts)
          fail("mixture.experts follows from the models that you have named: it is {}.", shaped.mixture.experts);
      });
}

}  // namespace lullwork
