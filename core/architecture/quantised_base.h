// Makes the frozen base of QLoRA. It has the matrices inside the layers in 4 bits, the other matrices in 16 bits, and
// the remaining tensors as they were.
#pragma once

#include <functional>

#include "core/architecture/model_layout.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Passes safetensors files to `store`. Each has about a gigabyte at most, so that making one needs no more memory than
// that. `progress` gets the fraction that is done, and may throw.
void quantise_base(const StoredTensors& model, const std::function<void(std::string_view file)>& store,
                   const std::function<void(double done)>& progress);

// Returns the size of those files, without their headers.
int64_t quantised_base_bytes(const ModelShape& model);

}  // namespace lullwork
