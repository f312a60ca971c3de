// These are the steps of AdamW and Muon on a pack of weights. Each exists as fused kernels and in libtorch's plain
// operations.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork::on_torch {

void clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares, const Clipping& clipping);
void adam_step(KernelSet kernels, const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates);
void muon_direction(KernelSet kernels, const DeviceTensor& direction, const ParamGroup& param_group,
                    const DeviceTensor& factor, float momentum);
void muon_step(KernelSet kernels, const ParamGroup& param_group, const DeviceTensor& direction,
               const DeviceTensor& factor, float kept, float rate);

}  // namespace lullwork::on_torch
