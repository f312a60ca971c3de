// Finds the models behind what an owner names: projects, experts, adapters, Hugging Face folders and hub names.
#pragma once

#include "core/models/merging/weight_source.h"

namespace lullwork {

struct FoundModels {
  // A set of experts gives each of them. All have been made alike, with each other and with the base.
  std::vector<WeightSource> models;
  // The one that was given, or else what all of them say that they began as.
  std::optional<WeightSource> base;
};

// An adapter is put on `base` if there is one, and otherwise on the model that it names.
FoundModels find_models(const std::vector<std::string>& names, const std::optional<WeightSource>& base,
                        const DownloadWatch& watch);

// Of a set of experts, their average.
WeightSource find_one_model(const std::string& name, const DownloadWatch& watch);

}  // namespace lullwork
