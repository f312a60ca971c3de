// An NVML with two cards: a current one, and an old one that does not report its memory.
#include <nvml.h>

#include <array>
#include <cstdio>

struct nvmlDevice_st {
  const char* name;
  const char* uuid;
  unsigned long long memory;
  int major;
};

namespace {

std::array<nvmlDevice_st, 2> cards = {
    {{"GeForce RTX 4070", "GPU-aaaa", 12ULL << 30, 8}, {"GeForce GTX 1060", "GPU-bbbb", 0, 6}}};

nvmlReturn_t copy_text(const char* text, char* buffer, unsigned length) {
  std::snprintf(buffer, length, "%s", text);
  return NVML_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): NVML names these.
nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlShutdown() { return NVML_SUCCESS; }
nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) { return copy_text("580.65", version, length); }
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t card, char* name, unsigned length) {
  return copy_text(card->name, name, length);
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t card, char* uuid, unsigned length) {
  return copy_text(card->uuid, uuid, length);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = cards.size();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* card) {
  *card = &cards.at(index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t card, nvmlMemory_t* memory) {
  memory->total = card->memory;
  return card->memory == 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t card, int* major, int* minor) {
  *major = card->major;
  *minor = 1;
  return NVML_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
