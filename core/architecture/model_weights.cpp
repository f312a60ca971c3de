#include "core/architecture/model_weights.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/base/random.h"

namespace lullwork {
namespace {

// Computes sum (rows, columns) += scale x left (rows, rank) x right (rank, columns).
void add_product(Tensor& sum, const Tensor& left, const Tensor& right, float scale) {
  const int64_t rank = left.shape[1];
  const int64_t columns = right.shape[1];
  // The product is summed on its own first, so that each weight is rounded only once.
  std::vector<float> change(columns);
  for (int64_t row = 0; row < left.shape[0]; ++row) {
    std::ranges::fill(change, 0.0F);
    for (int64_t inner = 0; inner < rank; ++inner) {
      const float factor = left.values[(row * rank) + inner];
      for (int64_t i = 0; i < columns; ++i) change[i] += factor * right.values[(inner * columns) + i];
    }
    for (int64_t i = 0; i < columns; ++i) sum.values[(row * columns) + i] += scale * change[i];
  }
}

}  // namespace

TensorMaker random_weight_maker(const ModelShape& model, double deviation, uint64_t seed) {
  const float resting_norm = model.family->norm() == NormKind::zero_centred_rms_norm ? 0 : 1;
  return [layout = model_layout(model), resting_norm, deviation,
          random = std::make_shared<Random>(seed)](const std::string& name) {
    Tensor tensor{layout.at(name), std::vector<float>(element_count(layout.at(name)))};
    if (name.ends_with(".bias")) return tensor;
    const bool is_norm = tensor.shape.size() == 1;
    for (float& value : tensor.values)
      value = is_norm ? resting_norm : static_cast<float>(deviation * random->normal());
    return tensor;
  };
}

TensorSet random_weights(const ModelShape& model, double deviation, uint64_t seed) {
  return make_all(model_layout(model), random_weight_maker(model, deviation, seed));
}

TensorSet fresh_adapter(const ModelShape& model, uint64_t seed) {
  Random random(seed);
  TensorSet adapter = zeros(trained_layout(model));
  for (auto& [name, tensor] : adapter) {
    if (!name.ends_with(adapter_a_suffix)) continue;
    const double bound = 1 / std::sqrt(static_cast<double>(tensor.shape[1]));
    for (float& value : tensor.values) value = static_cast<float>(bound * ((2 * random.uniform()) - 1));
  }
  return adapter;
}

void add_low_rank(const ModelShape& model, Tensor& matrix, const Tensor& down, const Tensor& up, double scale) {
  if (stores_inputs_first(model)) {
    add_product(matrix, transposed(down), transposed(up), static_cast<float>(scale));
  } else {
    add_product(matrix, up, down, static_cast<float>(scale));
  }
}

Tensor with_adapter(const ModelShape& model, const std::string& name, Tensor frozen, const TensorMaker& adapter) {
  if (!is_hidden_matrix(name, frozen.shape.size())) return frozen;
  const std::string module = name.substr(0, name.rfind('.'));
  add_low_rank(model, frozen, adapter(module + adapter_a_suffix), adapter(module + adapter_b_suffix),
               model.adapter.scale());
  return frozen;
}

}  // namespace lullwork
