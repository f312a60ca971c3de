#include "core/platform/nvidia/nvml.h"

#include "core/base/text/text.h"

namespace lullwork {
namespace {

#ifdef _WIN32
constexpr const char* library_name = "nvml.dll";
#else
constexpr const char* library_name = "libnvidia-ml.so.1";
#endif

}  // namespace

Nvml::Nvml() : library_(library_name), started_(call(NVML_FUNCTION(nvmlInit_v2)) == NVML_SUCCESS) {}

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
    if (nvmlPciInfo_t pci{}; call(NVML_FUNCTION(nvmlDeviceGetPciInfo_v3), card.handle, &pci) == NVML_SUCCESS) {
      card.pci_bus = pci.bus;
      card.pci_address = formatted("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
    }
    // A trainer is given its card by UUID.
    if (!card.uuid.empty()) cards.push_back(std::move(card));
  }
  return cards;
}

}  // namespace lullwork
