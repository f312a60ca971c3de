// Moves numbers between the PC's memory and a device, and between types on the device.
#pragma once

#include <span>

#include "core/engine/backend/backend.h"

namespace lullwork {

// The type must not be NF4.
ElementType element_type_of(NumberType type);

DeviceTensor zeros_on(Backend& backend, const Shape& shape, ElementType type = ElementType::f32);
// The target may have another type than the source.
void copy(Backend& backend, const DeviceTensor& target, const DeviceTensor& source);
// Returns the source itself if it has that type already.
DeviceTensor converted(Backend& backend, const DeviceTensor& source, ElementType type);

DeviceTensor upload_values(Backend& backend, const Shape& shape, std::span<const float> values);
DeviceTensor upload_indices(Backend& backend, std::span<const int32_t> indices);
// Converts to the target's type a piece at a time, so that the device never holds the tensor twice.
void upload_stored(Backend& backend, const DeviceTensor& target, const StoredTensor& stored);

// These wait for the device.
Tensor copy_to_host(Backend& backend, const DeviceTensor& tensor);
std::vector<int32_t> indices_to_host(Backend& backend, const DeviceTensor& tensor);
double number_to_host(Backend& backend, const DeviceTensor& tensor);

}  // namespace lullwork
