// These functions open the CPU or an NVIDIA GPU on the libtorch back end.
#pragma once

#include "core/engine/backend/device.h"

namespace lullwork {

Device open_torch_cpu(const DeviceOptions& options);
// `index` is in CUDA's numbering.
Device open_cuda(int index, const DeviceOptions& options);

bool built_with_cuda();
int cuda_device_count();
// Returns the versions of libtorch and, with CUDA, of cuDNN, for a bug report. The call needs no GPU.
std::string torch_libraries();
void set_torch_threads(int threads);

}  // namespace lullwork
