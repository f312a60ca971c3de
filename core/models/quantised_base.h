// The frozen base of QLoRA: the matrices inside the layers in 4 bits, the other matrices in 16, and the rest as they
// are.
#pragma once

#include <functional>

#include "core/architecture/model_layout.h"
#include "core/tensors/files/stored_tensor.h"

namespace lullwork {

// Safetensors files, each of about a gigabyte at most, so that none needs more memory than that to make.
// `progress` gets the share that is done, and may throw.
void quantise_base(const StoredTensors& model, const std::function<void(std::string_view file)>& store,
                   const std::function<void(double done)>& progress);

// Without their headers.
int64_t quantised_base_bytes(const ModelShape& model);

}  // namespace lullwork
