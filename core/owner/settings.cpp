#include "core/owner/settings.h"

#include <charconv>

#include "core/base/error.h"
#include "core/methods/catalogue.h"
#include "core/models/presets.h"

namespace lullwork {
namespace {

constexpr bool fixed = true;
constexpr bool changeable = false;

void assign(const Setting& setting, std::string* place, const std::string& text) {
  const auto bytes = static_cast<double>(text.size());
  if (bytes < setting.least || bytes > setting.most || printable(text) != text ||
      text.find('\n') != std::string::npos) {
    fail("{} must be one line of text, of {} to {} bytes.", setting.key, setting.least, setting.most);
  }
  *place = text;
}

template <class Number>
void assign(const Setting& setting, Number* place, const std::string& text) {
  // Whole numbers are read like the others, so that 2e6 and 2_000_000 work.
  std::string digits = text;
  std::erase(digits, '_');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool valid = error == std::errc() && end == digits.data() + digits.size() && number >= setting.least &&
                     number <= setting.most && static_cast<double>(static_cast<Number>(number)) == number;
  if (!valid) {
    fail("{} must be a {} from {} to {}, not \"{}\".", setting.key,
         std::is_integral_v<Number> ? "whole number" : "number", static_cast<Number>(setting.least),
         static_cast<Number>(setting.most), printable(text));
  }
  *place = static_cast<Number>(number);
}

}  // namespace

std::string Setting::get() const {
  return std::visit([](const auto* place) { return formatted("{}", *place); }, value);
}

void Setting::set(const std::string& text) const {
  std::visit([&](auto* place) { assign(*this, place, text); }, value);
}

std::vector<Setting> all_settings(ProjectSettings& settings) {
  ModelShape& model = settings.model;
  Recipe& recipe = settings.recipe;
  OptimiserSettings& optimiser = recipe.optimiser;
  return {
      {"name", &settings.name, 1, 200, changeable, "What volunteers see"},
      {"owner", &settings.about.owner, 0, max_label_bytes, changeable, "Who runs the project, shown before joining"},
      {"description", &settings.about.description, 0, max_description_bytes, changeable,
       "What it trains, and what for"},
      {"licence", &settings.about.licence, 0, max_label_bytes, changeable, "Under which the model will be released"},
      {"method", &settings.method, 1, 64, fixed, "How the work is split"},
      {"preset", &settings.preset, 1, 64, fixed, "Where the model and the recipe came from"},
      {"seed", &settings.seed, 0, 4294967295, fixed, "Of the first weights and the order of the rows"},
      {"tokens", &settings.tokens, 1, 1e14, fixed, "How many to train on, rounded up to a whole step"},
      {"volunteers", &settings.volunteers, 1, 1024, changeable, "The crowd that the first round leaves room for"},
      {"model.context", &model.context, 2, 1 << 17, fixed, "Tokens in a row"},
      {"model.layers", &model.layers, 1, 256, fixed, "Blocks of attention and feed-forward"},
      {"model.width", &model.width, 2, 1 << 15, fixed, "A multiple of twice the heads"},
      {"model.heads", &model.heads, 1, 256, fixed, "Of attention"},
      {"model.feed_forward", &model.feed_forward, 1, 1 << 17, fixed, "Width of the feed-forward part"},
      {"model.rope_base", &model.rope_base, 1, 1e12, fixed, "Of the rotary positions"},
      {"model.norm_epsilon", &model.norm_epsilon, 1e-12, 1, fixed, "Of RMSNorm"},
      {"recipe.deviation", &recipe.deviation, 1e-6, 1, fixed, "Of the first weights"},
      {"recipe.steps", &recipe.steps, 1, 1000, fixed, "In each unit; long units learn worse"},
      {"recipe.rows_per_step", &recipe.rows_per_step, 1, 65536, fixed, "Of the whole crowd together"},
      {"recipe.min_rows", &recipe.min_rows, 1, 65536, changeable, "The fewest rows a step in one unit"},
      {"recipe.warmup_steps", &recipe.warmup_steps, 0, 1e9, changeable,
       "In which the rates rise, at the project's start"},
      {"recipe.decay_share", &recipe.decay_share, 0, 1, changeable, "Of the steps, in which the rates fall to zero"},
      {"recipe.ramp_steps", &recipe.ramp_steps, 0, 1000, changeable, "In which the rates rise, in each unit"},
      {"recipe.muon_rate", &optimiser.muon_rate, 0, 10, changeable, "Muon trains the matrices inside the layers"},
      {"recipe.muon_momentum", &optimiser.muon_momentum, 0, 0.9999, changeable, "Nesterov"},
      {"recipe.muon_decay", &optimiser.muon_decay, 0, 10, changeable, "Weight decay"},
      {"recipe.adam_rate", &optimiser.adam_rate, 0, 10, changeable, "AdamW trains the rest"},
      {"recipe.adam_beta1", &optimiser.adam_beta1, 0, 0.9999, changeable, "For the gradient's mean"},
      {"recipe.adam_beta2", &optimiser.adam_beta2, 0, 0.9999, changeable, "For its mean square"},
      {"recipe.adam_decay", &optimiser.adam_decay, 0, 10, changeable, "Weight decay, which spares the norms"},
      {"recipe.gradient_clip", &optimiser.gradient_clip, 1e-6, 1e6, changeable,
       "The largest norm of a step's gradient"},
      {"recipe.outer_rate", &recipe.outer_rate, 0, 10, changeable, "Of the step after each round"},
      {"recipe.outer_momentum", &recipe.outer_momentum, 0, 0.9999, changeable, "Nesterov"},
      {"recipe.sample_rows", &recipe.sample_rows, 1, 1e6, changeable, "Held-out rows measured after each round"},
      {"server.lease_seconds", &settings.lease_seconds, 0.5, 86400, changeable,
       "Without progress, before a unit is cut again"}};
}

Setting find_setting(ProjectSettings& settings, std::string_view key) {
  std::vector<std::string> keys;
  for (const Setting& setting : all_settings(settings)) {
    if (setting.key == key) return setting;
    keys.emplace_back(setting.key);
  }
  fail("There is no setting \"{}\". The settings are: {}.", printable(key), joined(keys, ", "));
}

void validate(const ProjectSettings& settings) {
  validate(settings.model);
  find_method(settings.method);
  if (settings.recipe.min_rows > settings.recipe.rows_per_step) {
    fail("recipe.min_rows ({}) cannot exceed recipe.rows_per_step ({}): a unit is a part of a round.",
         settings.recipe.min_rows, settings.recipe.rows_per_step);
  }
}

ProjectSettings settings_from(const std::string& preset_name, const Overrides& overrides) {
  Preset preset = find_preset(preset_name);
  ProjectSettings settings{
      .name = "Untitled", .preset = preset.name, .tokens = preset.default_tokens, .model = preset.shape};
  const auto apply_overrides = [&] {
    for (const auto& [key, value] : overrides) find_setting(settings, key).set(value);
  };
  try {
    // Twice: the recipe follows from some of the settings, and others then change the recipe.
    apply_overrides();
    if (settings.preset != preset.name) fail("Choose the preset with --model.");
    preset.shape = settings.model;
    settings.recipe = sized_recipe(preset, settings.tokens, settings.volunteers);
    apply_overrides();
    validate(settings);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return settings;
}

}  // namespace lullwork
