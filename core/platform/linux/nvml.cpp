#include "core/platform/linux/nvml.h"

namespace lullwork {

Nvml::Nvml()
    : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE), &dlclose),
      started_(call(NVML_FUNCTION(nvmlInit_v2)) == NVML_SUCCESS) {}

Nvml::~Nvml() {
  if (started_) call(NVML_FUNCTION(nvmlShutdown));
}

size_t Nvml::card_count() const {
  unsigned count = 0;
  return started_ && call(NVML_FUNCTION(nvmlDeviceGetCount_v2), &count) == NVML_SUCCESS ? count : 0;
}

std::vector<NvmlCard> Nvml::cards() const {
  std::vector<NvmlCard> cards;
  const size_t count = card_count();
  for (unsigned index = 0; index < count; ++index) {
    NvmlCard card{.index = static_cast<int>(index)};
    if (call(NVML_FUNCTION(nvmlDeviceGetHandleByIndex_v2), index, &card.handle) != NVML_SUCCESS) continue;
    card.uuid = text(NVML_FUNCTION(nvmlDeviceGetUUID), card.handle);
    // A trainer is given its card by UUID.
    if (!card.uuid.empty()) cards.push_back(std::move(card));
  }
  return cards;
}

}  // namespace lullwork
