// Everything that an owner can set about a project, by key, with its limits.
#pragma once

#include "core/models/recipe.h"
#include "core/protocol/project_messages.h"

namespace lullwork {

struct ProjectSettings {
  std::string name;
  About about;
  std::string method = "average";
  std::string preset = "nano";
  int64_t seed = 0;
  int64_t tokens = 0;
  int64_t volunteers = 4;
  ModelShape model;
  Recipe recipe;
  double lease_seconds = 120;
};

// One key, bound to its place in some ProjectSettings.
struct Setting {
  const char* key;
  std::variant<int64_t*, double*, std::string*> value;
  double least;
  double most;
  // The data and the rounds were cut to it, so it cannot change after init.
  bool fixed;
  const char* help;

  bool is_text() const { return std::holds_alternative<std::string*>(value); }
  std::string get() const;
  // Explains a value that is of the wrong kind or out of range.
  void set(const std::string& text) const;
};

// In the order of project.toml.
std::vector<Setting> all_settings(ProjectSettings& settings);
Setting find_setting(ProjectSettings& settings, std::string_view key);

// The rules that span keys.
void validate(const ProjectSettings& settings);

// Key and value, applied in order.
using Overrides = std::vector<std::pair<std::string, std::string>>;

// The preset's own settings, sized for and changed by the overrides. Anything wrong is a UsageError.
ProjectSettings settings_from(const std::string& preset, const Overrides& overrides);

}  // namespace lullwork
