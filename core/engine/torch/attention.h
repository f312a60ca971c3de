// These functions compute causal attention within documents, on libtorch's fused operators. On a GPU they use no mask.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork::on_torch {

AttentionOutput attend(KernelSet kernels, const Attention& attention);
AttentionGradients attend_backward(const Attention& attention, const AttentionOutput& attended,
                                   const DeviceTensor& output_gradient);

}  // namespace lullwork::on_torch
