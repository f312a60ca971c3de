// These functions find the models that an owner names, which may be projects, sets of experts, adapters, Hugging Face
// folders or hub names.
#pragma once

#include "core/models/merging/weight_source.h"

namespace lullwork {

struct FoundModels {
  // A set of experts adds one model for each expert. All the models can be merged with each other and with the base.
  std::vector<WeightSource> models;
  // This is the base that was given, or else the model that all of them started from.
  std::optional<WeightSource> base;
};

// An adapter is applied to `base` if there is one, and otherwise to the model that the adapter names.
FoundModels find_models(const std::vector<std::string>& names, const std::optional<WeightSource>& base,
                        const DownloadMonitor& monitor);

// For a set of experts, this returns their average.
WeightSource find_one_model(const std::string& name, const DownloadMonitor& monitor);

}  // namespace lullwork
