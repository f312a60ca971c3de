// Writes the page that goes with an exported model, which says how the model was trained and by whom.
#pragma once

#include "core/models/export/model_export.h"
#include "core/tensors/updates/merge.h"

namespace lullwork {

// Returns the hub's identifier for the owner's licence, or else for the base's. It is "other" for a licence that the
// hub does not know, and empty if there is no licence.
std::string licence_identifier(const ModelCardInfo& card_info);

// Returns Markdown with YAML front matter.
std::string model_card(const TrainedModel& model, ExportFormat format);
// Returns the card of the folder that holds all of a project's experts. `words` lists each expert's typical words.
std::string experts_card(const TrainedModel& model, const std::vector<std::vector<std::string>>& words);
// Returns the card of a merged model. `shares` has one entry for each parent, and `base` may be empty.
std::string merge_card(const std::vector<std::string>& parents, const std::vector<MergeParameters>& shares,
                       const std::string& base, const MergeRule& rule);

}  // namespace lullwork
