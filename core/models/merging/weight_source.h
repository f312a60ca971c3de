// Gives a model's tensors one at a time, wherever they are stored, with any adapter added in.
#pragma once

#include "core/models/import/pretrained.h"

namespace lullwork {

struct WeightSource {
  // The name is shown to people, and the identity tells whether two sources are the same.
  std::string name;
  std::string identity;
  std::string licence;
  // This shape has no adapter.
  ModelShape shape;
  Path tokenizer_folder;
  // This names the preset if Lullwork trained the model from scratch. The shape then also says how it was trained.
  std::string preset;
  // This fetches and checks the weights, and returns a function that reads them.
  std::function<TensorMaker(const DownloadMonitor& monitor)> open;
};

WeightSource source_of(PretrainedModel model);

// `trained` is a snapshot. If the shape has an adapter, `base` lists the files of the frozen weights.
TensorMaker open_trained(const ModelShape& shape, const Path& trained, const std::vector<Path>& base);

// Returns the same model with a head of its own, which begins as a copy of the embedding.
WeightSource with_untied_head(const WeightSource& source);

// Refuses models whose tensors or tokens do not mean the same, and says how they differ.
void require_mergeable(const std::vector<WeightSource>& sources);

// Refuses such models too, but evens out harmless differences. Each model keeps only the embedding rows that all of
// them have. If any has a head of its own, all get one. All get the first tokenizer that has every model's tokens.
std::vector<WeightSource> made_mergeable(const std::vector<WeightSource>& sources);

}  // namespace lullwork
