// The page that goes with an exported model: how it was trained, and by whom.
#pragma once

#include "core/models/model_export.h"

namespace lullwork {

enum class ExportFormat : uint8_t { hugging_face, peft, gguf };

// The hub's identifier for the owner's licence, or else the base's. "other" if it has none, and empty with no licence.
std::string licence_identifier(const ModelStory& story);

// Markdown under YAML front matter.
std::string model_card(const TrainedModel& model, ExportFormat format);

}  // namespace lullwork
