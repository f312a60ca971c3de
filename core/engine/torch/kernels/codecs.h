// These functions compute the two low-bit formats on a device: a delta's 2 bits a weight, and a frozen base's NF4. Each
// exists as a fused kernel and in libtorch's plain operations.
#pragma once

#include "core/engine/backend/device_tensor.h"
#include "core/engine/torch/kernel_set.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork::on_torch {

CodedTensor code_delta(KernelSet kernels, const DeviceTensor& change);
void dequantise_nf4(KernelSet kernels, const DeviceTensor& target, const DeviceTensor& scales,
                    const DeviceTensor& codes);

}  // namespace lullwork::on_torch
