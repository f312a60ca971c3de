// These functions turn the engine's tensors into libtorch's and back, without copying an element.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/engine/backend/device_tensor.h"

namespace lullwork {

at::ScalarType torch_type(ElementType type);

// An undefined tensor stays undefined.
at::Tensor as_torch(const DeviceTensor& tensor);
// Returns a view of the same elements with other sizes.
at::Tensor as_torch(const DeviceTensor& tensor, at::IntArrayRef sizes);
// Returns a view of the same elements as a matrix with this many rows.
at::Tensor as_matrix(const DeviceTensor& tensor, int64_t rows);

// The elements are copied only if they are not contiguous in row-major order.
DeviceTensor from_torch(const at::Tensor& tensor, const Shape& shape, ElementType type);

// Returns the tensor itself if it is fp32 already.
inline at::Tensor in_fp32(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kFloat ? tensor : tensor.to(at::kFloat);
}

}  // namespace lullwork
