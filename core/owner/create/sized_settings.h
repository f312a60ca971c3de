// Chooses the settings of a new project. The defaults suit its model, method and crowd, and the owner may override
// each.
#pragma once

#include "core/models/recipes/fine_tuning.h"
#include "core/owner/create/duration.h"
#include "core/owner/project/settings.h"

namespace lullwork {

// Each override is a key and a value. They are applied in order.
using Overrides = std::vector<std::pair<std::string, std::string>>;

// Returns the last value that was given for the key.
std::optional<std::string> override_of(const Overrides& overrides, std::string_view key);
// Returns the method that the overrides name, if they name one.
std::optional<AnyMethodSpec> method_in(const Overrides& overrides);

// Returns the rule of a pattern or a program that the overrides name, or else the rules that suit the data.
std::vector<WeightedRule> default_reward_rules(const FineTuningFacts& facts, const Overrides& overrides);

// In both functions, each default follows from the overrides of other settings. Anything wrong is a UsageError.
// `tokenizer_size` is zero for a tokenizer that is still to be learnt.
ProjectSettings preset_settings(const std::string& preset_name, int64_t tokenizer_size, const Overrides& overrides);
ProjectSettings fine_tuning_settings(const std::string& name, const ModelShape& model, const FineTuningFacts& facts,
                                     const Overrides& overrides, const PlanFacts& plan_facts = {});

}  // namespace lullwork
