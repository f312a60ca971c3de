// A model whose tensors are read one at a time, wherever they lie, with any adapter added in.
#pragma once

#include "core/models/import/pretrained.h"

namespace lullwork {

struct WeightSource {
  // For people, and for telling whether two sources are the same.
  std::string name;
  std::string identity;
  std::string licence;
  // It has no adapter.
  ModelShape shape;
  Path tokenizer_folder;
  // Of a model that Lullwork trained from scratch, whose shape then also says how it was trained.
  std::string preset;
  // Fetches and checks whatever that needs.
  std::function<TensorMaker(const DownloadWatch& watch)> open;
};

WeightSource source_of(PretrainedModel model);

// `trained` is a snapshot. Under an adapter, `base` has the frozen files.
TensorMaker open_trained(const ModelShape& shape, const Path& trained, const std::vector<Path>& base);

// The tensor that turns the last layer's output into logits. That is the embedding, if the head is tied.
std::string head_tensor_name(const ModelShape& shape);

// The same model, with a head of its own that begins as a copy of the embedding.
WeightSource with_untied_head(const WeightSource& source);

// Refuses models whose tensors or tokens do not mean the same, and says how they differ.
void require_alike(const std::vector<WeightSource>& sources);

// Likewise, but harmless differences are evened out. Each model keeps only the embedding rows that all of them have. If
// any has a head of its own, all get one. All get the first tokenizer that has every model's tokens.
std::vector<WeightSource> made_alike(const std::vector<WeightSource>& sources);

}  // namespace lullwork
