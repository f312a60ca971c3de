// Names a model by its shape and the hashes of its weights.
#pragma once

#include <optional>

#include "core/architecture/composition.h"
#include "core/base/json.h"

namespace lullwork {

struct ModelRef {
  ModelShape shape;
  // The tensors of this snapshot take the place of those of the same name in the frozen base.
  Hash weights;
  // The base consists of safetensors files as the hub serves them, or of one file that Lullwork has quantised.
  std::vector<Hash> base;
  // Only the layers from `first_layer` up to but not including `end_layer` run.
  int64_t first_layer = 0;
  int64_t end_layer = 0;
  std::optional<Blend> blend;
  // Only the owner's own jobs of evaluation and generation may route among experts.
  std::optional<Routing> routing;

  bool operator==(const ModelRef&) const = default;
};

ModelRef whole_model(const ModelShape& shape, Hash weights, std::vector<Hash> base = {});

Json model_to_json(const ModelRef& model);
ModelRef model_from_json(const Json& json);
Json mixing_to_json(const Mixing& mixing);
Mixing mixing_from_json(const Json& json);

}  // namespace lullwork
