// Lists the models that can be trained from scratch by name, each with its recipe.
#pragma once

#include "core/models/recipes/recipe.h"

namespace lullwork {

struct Preset {
  std::string name;
  ModelShape shape;
  int64_t default_tokens = 0;
  int64_t rows_per_volunteer = 0;
  Recipe recipe;
  // This recipe is for eight volunteers or more. Not every preset has one.
  std::optional<Recipe> large_crowd_recipe;
};

const std::vector<Preset>& presets();
const Preset& find_preset(std::string_view name);

// Returns the preset's recipe with its rounds sized for this many tokens and volunteers.
Recipe sized_recipe(const Preset& preset, int64_t tokens, int64_t volunteers);

}  // namespace lullwork
