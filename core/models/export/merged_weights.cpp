#include "core/models/export/merged_weights.h"

#include <algorithm>

namespace lullwork {
namespace {

constexpr std::string_view weight_suffix = ".weight";

// (rows, columns) += scale x (rows, rank) x (rank, columns)
void add_product(Tensor& sum, const Tensor& left, const Tensor& right, float scale) {
  const int64_t rank = left.shape[1];
  const int64_t columns = right.shape[1];
  // Summed apart, so that the weight is rounded once.
  std::vector<float> change(columns);
  for (int64_t row = 0; row < left.shape[0]; ++row) {
    std::ranges::fill(change, 0.0F);
    for (int64_t inner = 0; inner < rank; ++inner) {
      const float factor = left.values[(row * rank) + inner];
      for (int64_t at = 0; at < columns; ++at) change[at] += factor * right.values[(inner * columns) + at];
    }
    for (int64_t at = 0; at < columns; ++at) sum.values[(row * columns) + at] += scale * change[at];
  }
}

}  // namespace

MergedWeights::MergedWeights(const TrainedModel& model) : model_(model), layout_(model_layout(model.shape)) {
  require_layout(layout_of(model.trained), trained_layout(model.shape), "snapshot");
  if (model.shape.has_adapter()) base_.emplace(model.shape, model.base);
}

Tensor MergedWeights::tensor(const std::string& name) const {
  if (!base_) return model_.trained.at(name);
  Tensor tensor = base_->tensors().at(name).decoded();
  if (!name.ends_with(weight_suffix)) return tensor;
  const std::string module = name.substr(0, name.size() - weight_suffix.size());
  if (!model_.trained.contains(module + adapter_a_suffix)) return tensor;

  const Tensor& down = model_.trained.at(module + adapter_a_suffix);
  const Tensor& up = model_.trained.at(module + adapter_b_suffix);
  const auto scale = static_cast<float>(model_.shape.adapter.scale());
  if (stores_inputs_first(model_.shape)) {
    add_product(tensor, transposed(down), transposed(up), scale);
  } else {
    add_product(tensor, up, down, scale);
  }
  return tensor;
}

}  // namespace lullwork
