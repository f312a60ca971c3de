// Gives a trained model's tensors with any adapter merged in. They are made one at a time, to keep memory small.
#pragma once

#include "core/hub/mapped_weights.h"
#include "core/models/export/export_version.h"
#include "core/models/export/model_export.h"

namespace lullwork {

class MergedWeights {
 public:
  // The model must outlive this object.
  explicit MergedWeights(const TrainedModel& model);

  const Layout& layout() const { return layout_; }
  Tensor tensor(const std::string& name) const;

 private:
  const TrainedModel& model_;
  Layout layout_;
  std::optional<MappedWeights> base_;
};

}  // namespace lullwork
