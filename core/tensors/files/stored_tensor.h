// Describes a tensor as a file stores it, in 32, 16 or 4 bits a weight.
#pragma once

#include <bit>

#include "core/tensors/tensor_set.h"

namespace lullwork {

inline float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// codecs/nf4.h describes the 4-bit type.
enum class NumberType : uint8_t { f32, f16, bf16, nf4 };

// Returns the name that a safetensors header uses for the type.
std::string_view name_of(NumberType type);

int64_t stored_bytes(NumberType type, const Shape& shape);

// A view of one tensor's bytes, which must outlive the view.
struct StoredTensor {
  NumberType type = NumberType::f32;
  Shape shape;
  std::string_view bytes;

  Tensor decoded() const;
};
using StoredTensors = std::map<std::string, StoredTensor>;

Layout layout_of(const StoredTensors& tensors);

// The 16-bit types round to nearest, with ties to even.
std::string encode_values(const std::vector<float>& values, NumberType type);

}  // namespace lullwork
