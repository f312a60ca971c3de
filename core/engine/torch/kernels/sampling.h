// These are the operations of text generation. The last two exist as a fused kernel and in libtorch's plain operations.
#pragma once

#include "core/engine/backend/operands.h"
#include "core/engine/torch/kernel_set.h"

namespace lullwork::on_torch {

void scatter_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids);
void attend_to_cache(KernelSet kernels, const CachedAttention& attention);
void sample(KernelSet kernels, const TokenSampling& sampling);

}  // namespace lullwork::on_torch
