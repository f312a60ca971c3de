// Finds GPUs through NVML, which is loaded at run time so that a PC without the driver can run the same program.
#include <dlfcn.h>
#include <nvml.h>

#include <array>
#include <memory>

#include "core/platform/gpus.h"

namespace lullwork {
namespace {

class Nvml {
 public:
  Nvml() : started_(library_ && call<decltype(nvmlInit_v2)>("nvmlInit_v2")) {}
  ~Nvml() {
    if (started_) call<decltype(nvmlShutdown)>("nvmlShutdown");
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  bool started() const { return started_; }

  // False too where an old driver lacks the function.
  template <class Function, class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<Function*>(dlsym(library_.get(), name));
    return function != nullptr && function(arguments...) == NVML_SUCCESS;
  }

  template <class Function, class... Arguments>
  std::string text(const char* name, Arguments... arguments) const {
    std::array<char, 128> buffer{};
    return call<Function>(name, arguments..., buffer.data(), static_cast<unsigned>(buffer.size() - 1)) ? buffer.data()
                                                                                                       : "";
  }

 private:
  std::unique_ptr<void, int (*)(void*)> library_{dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE), &dlclose};
  bool started_;
};

Gpu describe(const Nvml& nvml, nvmlDevice_t card, int index) {
  Gpu gpu{.index = index,
          .name = nvml.text<decltype(nvmlDeviceGetName)>("nvmlDeviceGetName", card),
          .uuid = nvml.text<decltype(nvmlDeviceGetUUID)>("nvmlDeviceGetUUID", card),
          .driver = nvml.text<decltype(nvmlSystemGetDriverVersion)>("nvmlSystemGetDriverVersion")};
  nvmlMemory_t memory{};
  if (nvml.call<decltype(nvmlDeviceGetMemoryInfo)>("nvmlDeviceGetMemoryInfo", card, &memory)) {
    gpu.memory_bytes = static_cast<int64_t>(memory.total);
  }
  int major = 0;
  int minor = 0;
  if (nvml.call<decltype(nvmlDeviceGetCudaComputeCapability)>("nvmlDeviceGetCudaComputeCapability", card, &major,
                                                              &minor)) {
    gpu.capability = (10 * major) + minor;
  }
  return gpu;
}

}  // namespace

std::vector<Gpu> find_gpus() {
  const Nvml nvml;
  unsigned count = 0;
  if (!nvml.started() || !nvml.call<decltype(nvmlDeviceGetCount_v2)>("nvmlDeviceGetCount_v2", &count)) return {};
  std::vector<Gpu> gpus;
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t card = nullptr;
    if (!nvml.call<decltype(nvmlDeviceGetHandleByIndex_v2)>("nvmlDeviceGetHandleByIndex_v2", index, &card)) continue;
    Gpu gpu = describe(nvml, card, static_cast<int>(index));
    // A trainer is given its card by UUID.
    if (!gpu.uuid.empty()) gpus.push_back(std::move(gpu));
  }
  return gpus;
}

}  // namespace lullwork
