// Holds the reference back end's tensors. Every floating type is kept as fp32, and rounded to its own precision when it
// is written.
#pragma once

#include <span>

#include "core/engine/backend/device_tensor.h"

namespace lullwork::reference {

DeviceTensor allocate(const Shape& shape, ElementType type);
void upload(const DeviceTensor& target, std::string_view bytes);
void download(void* target, const DeviceTensor& source);

// Both return an empty span for an undefined tensor. The second is for the types i32 and u8.
std::span<float> numbers(const DeviceTensor& tensor);
std::span<int32_t> integers(const DeviceTensor& tensor);
// Returns one row, where a row is as long as the last axis.
std::span<float> row_of(const DeviceTensor& tensor, int64_t row);
inline int64_t row_count(const DeviceTensor& tensor) { return tensor.count() / tensor.size(-1); }

// Call this on each result that may have 16 bits.
void round_to_type(const DeviceTensor& tensor);

}  // namespace lullwork::reference
