// This file stands in for cuda_driver.cpp in a build whose libtorch supports only the CPU.
#include <torch/version.h>

#include "core/engine/torch/torch_device.h"

namespace lullwork {

Device open_cuda(int index, const DeviceOptions& /*options*/) {
  fail("This trainer was built for the CPU alone, so it cannot use cuda:{}. Install the CUDA flavour.", index);
}

bool built_with_cuda() { return false; }

int cuda_device_count() { return 0; }

std::string torch_libraries() { return "libtorch " TORCH_VERSION; }

}  // namespace lullwork
