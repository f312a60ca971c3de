// Moves numbers between the PC's memory and a device.
#pragma once

#include <ATen/core/Tensor.h>

#include "core/engine/device.h"
#include "core/tensors/stored_tensor.h"

namespace lullwork {

at::Device torch_device(const Device& device);
at::ScalarType product_type(const Device& device);

// These three wait for the device.
at::Tensor upload_bytes(std::string_view bytes, at::ScalarType type, at::Device device);
at::Tensor upload_values(const std::vector<float>& values, at::Device device);
// In the type in which it is stored, unless that has 4 bits.
at::Tensor upload_tensor(const StoredTensor& tensor, at::Device device);

// On the CPU, and only to be read.
at::Tensor view_or_copy(const StoredTensor& tensor);

// Through pinned memory, so the copy takes its place in a GPU's queue while earlier steps still run.
at::Tensor send_ahead(const std::vector<int64_t>& ids, at::Device device);

Tensor copy_to_host(const at::Tensor& tensor);

}  // namespace lullwork
