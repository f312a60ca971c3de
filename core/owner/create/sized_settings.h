// The settings of a new project: what suits its model, method and crowd, and then what the owner says.
#pragma once

#include "core/models/recipes/fine_tuning.h"
#include "core/owner/project/settings.h"

namespace lullwork {

// Key and value, applied in order.
using Overrides = std::vector<std::pair<std::string, std::string>>;

// The last value given for the key.
std::optional<std::string> override_of(const Overrides& overrides, std::string_view key);

// Both are sized for and changed by the overrides. Anything wrong is a UsageError.
// `tokenizer_size` is zero for a tokenizer that is still to be learnt.
ProjectSettings preset_settings(const std::string& preset, int64_t tokenizer_size, const Overrides& overrides);
ProjectSettings fine_tuning_settings(const std::string& name, const ModelShape& model, const FineTuningFacts& facts,
                                     const Overrides& overrides);

}  // namespace lullwork
