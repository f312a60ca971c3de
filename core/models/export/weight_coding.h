// Stores a tensor's values in the type that an export asks for.
#pragma once

#include <string>

#include "core/models/export/export_format.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// The quantised types give each block of this many values one fp16 scale. A block must not span two rows.
constexpr int64_t quantised_block = 32;

// Both throw a UsageError for a type that only GGUF has.
void require_unquantised(WeightType type);
NumberType number_type_of(WeightType type);
int64_t coded_bytes(WeightType type, const Shape& shape);
// Refuses values that are too large for fp16, or for its scales.
std::string coded_values(const std::vector<float>& values, WeightType type);

}  // namespace lullwork
