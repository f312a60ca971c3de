// Everything that an owner can set about a project, by key, with its limits.
#pragma once

#include "core/coordinator/request_limits.h"
#include "core/coordinator/seating.h"
#include "core/coordinator/trust/trust_rules.h"
#include "core/methods/method_config.h"
#include "core/protocol/messages/project_messages.h"
#include "core/storage/bucket.h"

namespace lullwork {

struct ExpertRules {
  int64_t count = 0;
  // "full", "lora" or "qlora".
  std::string kind = "full";
  // "topics" or "random".
  std::string clusters = "topics";
  Mixing mixing;
};

struct ProjectSettings {
  std::string name;
  About about;
  std::string oldest_client;
  std::string method = "average";
  // One of these two is empty.
  std::string preset;
  std::string base_model;
  int64_t seed = 0;
  int64_t tokens = 0;
  int64_t volunteers = 4;
  ModelShape model;
  Recipe recipe;
  double lease_seconds = 120;
  double uplink_mbit = 20;
  double disk_gb = 100;
  // No seats means as many as suit the recipe.
  SeatRules seats{.seats = 0};
  std::string mirrors;
  BucketPlace bucket;
  RequestLimits request_limits;
  std::string sample_prompt;
  // "on" or "off".
  std::string checks = "on";
  TrustRules trust;
  ExpertRules experts;
  SearchRules search;
  SplitRules split;
  NoiseRules noise;
  // Of `es`: "full", "lora" or "qlora".
  std::string noise_kind = "full";

  bool trains_experts() const { return method == "experts"; }
  bool searches() const { return method == "evolve"; }
  bool uses_noise() const { return method == "es"; }
  bool has_stages() const { return method == "pipeline"; }
  bool sends_gradients() const { return method == "sync" || has_stages(); }
  // With the rows of a round's units together, whatever the method.
  Recipe round_recipe() const;
  int64_t units_in_round() const;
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

// In the order of project.toml. Which there are depends on the method and on the kind of model.
std::vector<Setting> all_settings(ProjectSettings& settings);
// In any letter case. A key that is unknown gets a suggestion.
Setting find_setting(ProjectSettings& settings, std::string_view key);

// The rules that span keys.
void validate(const ProjectSettings& settings);

}  // namespace lullwork
