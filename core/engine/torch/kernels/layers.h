// These are the operations between a layer's matrix products. Each exists as a fused kernel and in libtorch's plain
// operations.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork::on_torch {

void normalise(KernelSet kernels, const Norm& norm);
void normalise_backward(KernelSet kernels, const NormGradients& gradients);
void rotate(KernelSet kernels, const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
            bool backward);
void activate(KernelSet kernels, const DeviceTensor& output, Activation kind, const DeviceTensor& input,
              const DeviceTensor& up);
void activate_backward(KernelSet kernels, Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                       const DeviceTensor& output_gradient);
void cross_entropy(KernelSet kernels, const DeviceTensor& losses, const DeviceTensor& logits,
                   const DeviceTensor& targets, double scale);

}  // namespace lullwork::on_torch
