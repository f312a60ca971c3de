#include "core/engine/model/weight.h"

namespace lullwork {
namespace {

DeviceTensor matrix_of(Backend& backend, const Weight& weight, ElementType type) {
  if (!weight.nf4_codes.defined()) return weight.cast;
  DeviceTensor dequantised = backend.allocate(weight.shape, type);
  backend.dequantise_nf4(dequantised, weight.nf4_scales, weight.nf4_codes);
  return dequantised;
}

void multiply(Backend& backend, const DeviceTensor& result, Factor left, Factor right, const ProductOptions& options) {
  backend.multiply({.result = result,
                    .left = std::move(left),
                    .right = std::move(right),
                    .scale = options.scale,
                    .addend = options.accumulates ? result : DeviceTensor(),
                    .segments = options.segments,
                    .segment = options.segment});
}

}  // namespace

int64_t Weight::bytes() const {
  const int64_t cast_bytes = cast.same_place(value) ? 0 : cast.bytes();
  return value.bytes() + cast_bytes + gradient.bytes() + nf4_scales.bytes() + nf4_codes.bytes();
}

void multiply_by(Backend& backend, const DeviceTensor& output, const DeviceTensor& input, const Weight& weight,
                 const ProductOptions& options) {
  multiply(backend, output, {input}, {matrix_of(backend, weight, input.type()), !weight.inputs_first}, options);
}

void multiply_back(Backend& backend, const DeviceTensor& input_gradient, const DeviceTensor& output_gradient,
                   const Weight& weight, const ProductOptions& options) {
  const Factor matrix{matrix_of(backend, weight, output_gradient.type()), weight.inputs_first};
  multiply(backend, input_gradient, {output_gradient}, matrix, options);
}

void add_weight_gradient(Backend& backend, const Weight& weight, const DeviceTensor& input,
                         const DeviceTensor& output_gradient, ProductOptions options) {
  if (!weight.is_trained()) return;
  options.accumulates = true;
  const bool input_first = weight.inputs_first;
  multiply(backend, weight.gradient, {input_first ? input : output_gradient, true},
           {input_first ? output_gradient : input}, options);
}

}  // namespace lullwork
