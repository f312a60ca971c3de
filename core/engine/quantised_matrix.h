// A frozen matrix that stays in 4 bits on the device, and is widened only for the moment of each product.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/tensors/stored_tensor.h"

namespace lullwork {

class QuantisedMatrix {
 public:
  QuantisedMatrix(const StoredTensor& stored, bool inputs_first, at::Device device);

  // (..., inputs) -> (..., outputs). The backward pass widens the matrix again, rather than keeping it.
  // This must outlive that pass.
  at::Tensor project(const at::Tensor& input) const;
  // (inputs, outputs)
  at::Tensor widened(at::ScalarType type) const;

 private:
  Shape shape_;
  bool inputs_first_;
  at::Tensor scales_;       // (blocks, 1)
  at::Tensor codes_;        // (blocks x 16), two to a byte
  at::Tensor level_pairs_;  // (256), each the two fp32 levels of a byte, seen as one int64
};

// A copy on the device, in the type in which it is stored.
at::Tensor upload_bytes(std::string_view bytes, at::ScalarType type, at::Device device);

}  // namespace lullwork
