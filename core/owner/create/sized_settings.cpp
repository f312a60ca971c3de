#include "core/owner/create/sized_settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/methods/common/sizing.h"
#include "core/models/recipes/presets.h"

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

// `check_model` gets the model as the method has shaped it, and the same model with the owner's overrides.
ProjectSettings sized(ProjectSettings settings, const StartingPoint& start, const Overrides& overrides,
                      const std::function<void(const ModelShape& shaped, const ModelShape& overridden)>& check_model) {
  try {
    shape_model_for_method(settings, start, overrides);
    const ModelShape shaped = settings.model;
    apply_overrides(settings, overrides);
    check_model(shaped, settings.model);
    settings.model.adapter.alpha = 2 * static_cast<double>(settings.model.adapter.rank);
    apply_overrides(settings, overrides);
    for (const auto& step : settings.method->sizing_steps(settings, start)) {
      step();
      apply_overrides(settings, overrides);
    }
    validate(settings);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return settings;
}

Recipe preset_recipe(const std::string& name, const ModelShape& model, int64_t tokens, int64_t volunteers) {
  Preset preset = find_preset(name);
  preset.shape = model;
  return sized_recipe(preset, tokens, volunteers);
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

ProjectSettings preset_settings(const std::string& preset_name, int64_t tokenizer_size, const Overrides& overrides) {
  const Preset& preset = find_preset(preset_name);
  StartingPoint start{.model = preset.shape};
  // The vocabulary is padded because GPUs multiply whole tiles fastest.
  const int64_t padded_size = (tokenizer_size + 63) / 64 * 64;
  start.model.vocabulary = tokenizer_size > 0 ? padded_size : std::max(preset.shape.vocabulary, min_learnt_vocabulary);
  start.default_recipe = [&](const ModelShape& model, int64_t tokens, int64_t volunteers) {
    return with_curve_rows(preset_recipe(preset.name, model, tokens, volunteers), model);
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
  return sized(std::move(settings), start, overrides, [&](const ModelShape& /*shaped*/, const ModelShape& overridden) {
    if (overridden.vocabulary < tokenizer_size)
      fail("model.vocabulary must be at least the tokenizer's {} tokens.", with_commas(tokenizer_size));
  });
}

ProjectSettings fine_tuning_settings(const std::string& name, const ModelShape& model, const FineTuningFacts& facts,
                                     const Overrides& overrides) {
  StartingPoint start{.model = model, .is_trained = true, .facts = facts};
  if (facts.preset.empty() || facts.conversation_tokens > 0) start.model.context = fine_tuning_context(model, facts);
  // Weights that Lullwork trained from scratch go on by their preset's recipe, unless they are frozen.
  start.default_recipe = [&](const ModelShape& trained, int64_t tokens, int64_t volunteers) {
    const bool continues_preset = !facts.preset.empty() && !trained.has_adapter();
    return with_curve_rows(continues_preset ? preset_recipe(facts.preset, trained, tokens, volunteers)
                                            : fine_tuning_recipe(trained, facts, tokens, volunteers),
                           trained);
  };

  ProjectSettings settings;
  settings.name = "Untitled";
  settings.method =
      method_in(overrides).value_or(start.prefers_adapter() ? default_fine_tuning_method() : default_method());
  settings.base_model = name;
  settings.tokens = fine_tuning_tokens(facts);
  settings.model = start.model;
  return sized(std::move(settings), start, overrides, [&](const ModelShape& shaped, const ModelShape& overridden) {
    // Only a single parent can be copied into any number of experts.
    if (facts.parents != 1 && overridden.mixture.experts != shaped.mixture.experts)
      fail("mixture.experts follows from the models that you have named: it is {}.", shaped.mixture.experts);
  });
}

}  // namespace lullwork
