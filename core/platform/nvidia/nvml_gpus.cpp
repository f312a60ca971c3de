// This file finds the GPUs that NVML knows.
#include "core/platform/gpus.h"
#include "core/platform/nvidia/nvml.h"

namespace lullwork {
namespace {

Gpu describe_gpu(const Nvml& nvml, const NvmlCard& card) {
  Gpu gpu{.index = card.index,
          .name = nvml.text(NVML_FUNCTION(nvmlDeviceGetName), card.handle),
          .uuid = card.uuid,
          .driver = nvml.text(NVML_FUNCTION(nvmlSystemGetDriverVersion)),
          .pci_address = card.pci_address};
  nvmlMemory_t memory{};
  if (nvml.call(NVML_FUNCTION(nvmlDeviceGetMemoryInfo), card.handle, &memory) == NVML_SUCCESS) {
    gpu.memory_bytes = static_cast<int64_t>(memory.total);
  }
  int major = 0;
  int minor = 0;
  if (nvml.call(NVML_FUNCTION(nvmlDeviceGetCudaComputeCapability), card.handle, &major, &minor) == NVML_SUCCESS) {
    gpu.capability = (10 * major) + minor;
  }
  return gpu;
}

}  // namespace

std::vector<Gpu> find_nvidia_gpus() {
  const Nvml nvml;
  std::vector<Gpu> gpus;
  for (const NvmlCard& card : nvml.cards()) gpus.push_back(describe_gpu(nvml, card));
  return gpus;
}

}  // namespace lullwork
