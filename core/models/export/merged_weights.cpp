#include "core/models/export/merged_weights.h"
#include "core/architecture/model_weights.h"

namespace lullwork {

MergedWeights::MergedWeights(const TrainedModel& model) : model_(model), layout_(model_layout(model.shape)) {
  require_layout(layout_of(model.trained), trained_layout(model.shape), "snapshot");
  if (model.shape.has_adapter()) base_.emplace(model.shape, model.base);
}

Tensor MergedWeights::tensor(const std::string& name) const {
  if (!base_) return model_.trained.at(name);
  return with_adapter(model_.shape, name, base_->take(name),
                      [&](const std::string& part) { return model_.trained.at(part); });
}

}  // namespace lullwork
