// Holds one of the model's tensors on its device, and computes the matrix products that use it.
#pragma once

#include "core/engine/backend/backend.h"

namespace lullwork {

struct Weight {
  Shape shape;
  // The value is fp32 if the weight is trained or is a vector, and undefined if the weight is quantised.
  DeviceTensor value;
  // The products read this. It is a trained matrix's copy in the compute type, and otherwise the value itself.
  DeviceTensor cast;
  // The gradient is undefined unless the weight is trained.
  DeviceTensor gradient;
  // A frozen matrix may stay in 4 bits, and is then dequantised only for the moment of each product.
  DeviceTensor nf4_scales;
  DeviceTensor nf4_codes;
  // True if the matrix is stored as (inputs, outputs), and false if it is (outputs, inputs).
  bool inputs_first = false;

  bool is_trained() const { return gradient.defined(); }
  int64_t inputs() const { return shape.at(inputs_first ? 0 : 1); }
  int64_t outputs() const { return shape.at(inputs_first ? 1 : 0); }
  // Returns the memory that the weight takes on the device, with its gradient.
  int64_t bytes() const;
};

using Weights = std::map<std::string, Weight>;

// Says whether a product adds to what its result holds already, and which of the result's rows it covers.
struct ProductOptions {
  bool accumulates = false;
  double scale = 1;
  const Segments* segments = nullptr;
  int64_t segment = 0;
};

// For y = x W, where x is (N, inputs) and y is (N, outputs), these three give y, the gradient of x, and that of W.
void multiply_by(Backend& backend, const DeviceTensor& output, const DeviceTensor& input, const Weight& weight,
                 const ProductOptions& options = {});
void multiply_back(Backend& backend, const DeviceTensor& input_gradient, const DeviceTensor& output_gradient,
                   const Weight& weight, const ProductOptions& options = {});
// This one always accumulates, and does nothing for a frozen weight.
void add_weight_gradient(Backend& backend, const Weight& weight, const DeviceTensor& input,
                         const DeviceTensor& output_gradient, ProductOptions options = {});

}  // namespace lullwork
