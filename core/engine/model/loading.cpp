#include "core/engine/model/loading.h"

#include "core/engine/backend/transfers.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork {
namespace {

// The stated costs allow 2 bytes for each frozen weight. Up to this many can stay in fp32 all the same, since the
// excess fits into the memory that is left for the driver.
constexpr int64_t max_fp32_frozen_weights = 16 << 20;

Weight quantised(Backend& backend, const std::string& name, const StoredTensor& stored) {
  if (!is_hidden_matrix(name, stored.shape.size())) fail("The tensor {} cannot be kept in 4 bits.", name);
  const int64_t blocks = nf4_blocks(element_count(stored.shape));
  Weight weight{.shape = stored.shape,
                .nf4_scales = backend.allocate({blocks}, ElementType::bf16),
                .nf4_codes = backend.allocate({blocks * nf4_block / 2}, ElementType::u8)};
  backend.upload(weight.nf4_scales, stored.bytes.substr(0, weight.nf4_scales.bytes()));
  backend.upload(weight.nf4_codes, stored.bytes.substr(weight.nf4_scales.bytes()));
  return weight;
}

// A GPU that computes in fp32 keeps frozen matrices in 16 bits all the same, and converts them in each product.
ElementType frozen_type(const Device& device, const StoredTensor& stored, bool is_large_model) {
  if (stored.shape.size() == 1) return ElementType::f32;
  if (!device.is_gpu || device.precision != Precision::fp32) return device.compute_type();
  return stored.type == NumberType::f32 && is_large_model ? ElementType::bf16 : element_type_of(stored.type);
}

Weight frozen(Backend& backend, const StoredTensor& stored, ElementType type, bool outlives_model) {
  DeviceTensor value = outlives_model && type == element_type_of(stored.type) ? backend.borrow(stored) : DeviceTensor();
  if (!value.defined()) {
    value = backend.allocate(stored.shape, type);
    upload_stored(backend, value, stored);
  }
  return {.shape = stored.shape, .value = value, .cast = value};
}

}  // namespace

Weights load_onto(const Device& device, const ModelWeights& stored, const Optimiser& optimiser, Weights shared) {
  Backend& backend = *device.backend;
  Weights weights = std::move(shared);
  weights.insert(optimiser.weights().begin(), optimiser.weights().end());
  StoredTensors all = stored.trainable;
  all.insert(stored.frozen.begin(), stored.frozen.end());
  int64_t frozen_weights = 0;
  for (const auto& [name, tensor] : all) frozen_weights += weights.contains(name) ? 0 : element_count(tensor.shape);
  for (const auto& [name, tensor] : all) {
    Weight& weight = weights[name];
    if (weight.is_trained()) {
      upload_stored(backend, weight.value, tensor);
    } else if (tensor.type == NumberType::nf4) {
      weight = quantised(backend, name, tensor);
    } else {
      const ElementType type = frozen_type(device, tensor, frozen_weights > max_fp32_frozen_weights);
      weight = frozen(backend, tensor, type, stored.outlives_model);
    }
  }
  optimiser.cast_weights();
  return weights;
}

}  // namespace lullwork
