// A frozen matrix that stays in 4 bits on the device, and is widened only for the moment of each product.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/tensors/stored_tensor.h"

namespace lullwork {

class QuantisedMatrix {
 public:
  QuantisedMatrix(const StoredTensor& stored, at::Device device);

  at::Tensor widened(at::ScalarType type) const;
  size_t bytes() const { return scales_.nbytes() + codes_.nbytes(); }

 private:
  Shape shape_;
  at::Tensor scales_;       // (blocks, 1)
  at::Tensor codes_;        // (blocks x 16), two to a byte
  at::Tensor level_pairs_;  // (256), each the two fp32 levels of a byte, seen as one int64
};

}  // namespace lullwork
