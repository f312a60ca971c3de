// The page that goes with an exported model: how it was trained, and by whom.
#pragma once

#include "core/models/export/model_export.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

// The hub's identifier for the owner's licence, or else the base's. "other" if it has none, and empty with no licence.
std::string licence_identifier(const ModelStory& story);

// Markdown under YAML front matter.
std::string model_card(const TrainedModel& model, ExportFormat format);
// For the folder that holds all of a project's experts. `words` has those of each.
std::string experts_card(const TrainedModel& model, const std::vector<std::vector<std::string>>& words);
// `shares` has one for each parent, and `base` may be empty.
std::string merge_card(const std::vector<std::string>& parents, const std::vector<MergeShare>& shares,
                       const std::string& base, const MergeRule& rule);

}  // namespace lullwork
