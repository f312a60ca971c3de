// Lists everything that an owner can set about a project, with its key, its limits and its help.
#pragma once

#include "core/base/settings/setting.h"
#include "core/coordinator/leasing/seating.h"
#include "core/coordinator/request_limits.h"
#include "core/coordinator/trust/trust_rules.h"
#include "core/methods/catalogue.h"
#include "core/protocol/messages/project_messages.h"
#include "core/rewards/reward_settings.h"
#include "core/storage/bucket.h"

namespace lullwork {

// The help sentences in settings.cpp explain each member.
struct ProjectSettings : TrainingSettings {
  std::string name;
  About about;
  std::string oldest_client;
  // The spec also holds the method's own settings.
  AnyMethodSpec method = default_method();
  // One of these two is empty.
  std::string preset;
  std::string base_model;
  double lease_seconds = 120;
  // Zero stands for five times the uplink.
  double downlink_mbit = 0;
  bool allows_peers = false;
  double disk_gb = 100;
  // Zero seats means as many as suit the recipe.
  SeatRules seats{.seats = 0};
  std::string mirrors;
  BucketLocation bucket;
  RequestLimits request_limits;
  std::string sample_prompt;
  std::string webhook;
  TrustRules trust{.checks = true};
  // Only a method that answers prompts has a reward.
  RewardSettings reward;
};

// Returns the settings in the order of project.toml. The method and the kind of model determine which there are, so the
// list must not be used after its setting "method" has been changed.
std::vector<Setting> all_settings(ProjectSettings& settings);
// Ignores letter case. The error for an unknown key suggests the nearest one.
Setting find_setting(ProjectSettings& settings, std::string_view key);

// Throws an Error if the settings break a rule that their own limits do not express.
void validate(const ProjectSettings& settings);

}  // namespace lullwork
