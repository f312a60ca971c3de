#include "core/platform/nvidia/nvml_probe.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace lullwork {
namespace {

// Some cards take only one sample a second, so a shorter window would sometimes hold none.
constexpr std::chrono::milliseconds sample_window{1200};

bool means_card_is_gone(nvmlReturn_t result) {
  return result == NVML_ERROR_GPU_IS_LOST || result == NVML_ERROR_DRIVER_NOT_LOADED ||
         result == NVML_ERROR_UNINITIALIZED || result == NVML_ERROR_RESET_REQUIRED ||
         result == NVML_ERROR_LIB_RM_VERSION_MISMATCH;
}

// Calls `fill(items, &count)` with a larger buffer until the list fits. `items` is left empty unless the call succeeds.
template <class Item, class Fill>
nvmlReturn_t read_list(std::vector<Item>& items, const Fill& fill) {
  constexpr unsigned max_items = 1U << 16;
  nvmlReturn_t result = NVML_ERROR_INSUFFICIENT_SIZE;
  unsigned count = 0;
  for (unsigned capacity = 128; result == NVML_ERROR_INSUFFICIENT_SIZE && capacity <= max_items;
       capacity = 2 * std::max(capacity, std::min(count, max_items))) {
    items.assign(capacity, Item{});
    count = capacity;
    result = fill(items.data(), &count);
  }
  items.resize(result == NVML_SUCCESS ? std::min<size_t>(count, items.size()) : 0);
  return result;
}

template <class Function>
void add_processes(const Nvml& nvml, nvmlDevice_t card, Function list, bool uses_graphics, GpuProcesses& processes) {
  std::vector<nvmlProcessInfo_t> infos;
  read_list(infos, [&](nvmlProcessInfo_t* items, unsigned* count) { return nvml.call(list, card, count, items); });
  for (const nvmlProcessInfo_t& info : infos) {
    GpuProcess& process = processes[info.pid];
    process.uses_graphics = process.uses_graphics || uses_graphics;
    const auto bytes = static_cast<int64_t>(info.usedGpuMemory);
    if (bytes != NVML_VALUE_NOT_AVAILABLE) process.memory_bytes = bytes;
  }
}

// Returns false if the driver does not report a load for each process.
bool add_loads(const Nvml& nvml, nvmlDevice_t card, GpuProcesses& processes) {
  // The driver timestamps its samples with this same clock, so it does no harm if the clock is wrong.
  const auto since = std::chrono::system_clock::now().time_since_epoch() - sample_window;
  const auto microseconds = static_cast<unsigned long long>(since / std::chrono::microseconds(1));
  std::vector<nvmlProcessUtilizationSample_t> samples;
  const nvmlReturn_t result = read_list(samples, [&](nvmlProcessUtilizationSample_t* items, unsigned* count) {
    return nvml.call(NVML_FUNCTION(nvmlDeviceGetProcessUtilization), card, items, count, microseconds);
  });
  // A process that did nothing has no sample.
  if (result != NVML_SUCCESS && result != NVML_ERROR_NOT_FOUND) return false;
  for (auto& [id, process] : processes) process.load_percent = 0;
  for (const nvmlProcessUtilizationSample_t& sample : samples) {
    // A sample may belong to a process that has ended.
    const auto process = processes.find(sample.pid);
    if (process == processes.end() || sample.smUtil > 100) continue;
    process->second.load_percent = std::max(process->second.load_percent.value_or(0), static_cast<int>(sample.smUtil));
  }
  return true;
}

std::optional<int> temperature(const Nvml& nvml, nvmlDevice_t card) {
  nvmlTemperature_t reading{.version = nvmlTemperature_v1, .sensorType = NVML_TEMPERATURE_GPU};
  if (nvml.call(NVML_FUNCTION(nvmlDeviceGetTemperatureV), card, &reading) == NVML_SUCCESS) return reading.temperature;
  // Older drivers have only the function that the header marks as deprecated.
  using Older = NvmlFunction<nvmlReturn_t(nvmlDevice_t, nvmlTemperatureSensors_t, unsigned*)>;
  unsigned celsius = 0;
  if (nvml.call(Older{"nvmlDeviceGetTemperature"}, card, NVML_TEMPERATURE_GPU, &celsius) != NVML_SUCCESS) return {};
  return static_cast<int>(celsius);
}

std::optional<NvmlReading> read_card(const Nvml& nvml, const NvmlCard& card) {
  GpuReading reading;
  nvmlUtilization_t load{};
  const nvmlReturn_t result = nvml.call(NVML_FUNCTION(nvmlDeviceGetUtilizationRates), card.handle, &load);
  if (means_card_is_gone(result)) return std::nullopt;
  if (result == NVML_SUCCESS) reading.load_percent = static_cast<int>(load.gpu);
  reading.celsius = temperature(nvml, card.handle);
  unsigned milliwatts = 0;
  if (nvml.call(NVML_FUNCTION(nvmlDeviceGetPowerUsage), card.handle, &milliwatts) == NVML_SUCCESS) {
    reading.watts = milliwatts / 1000.0;
    unsigned limit = 0;
    if (nvml.call(NVML_FUNCTION(nvmlDeviceGetEnforcedPowerLimit), card.handle, &limit) == NVML_SUCCESS && limit > 0)
      reading.power_percent = static_cast<int>(std::lround(100.0 * milliwatts / limit));
  }
  nvmlMemory_t memory{};
  if (nvml.call(NVML_FUNCTION(nvmlDeviceGetMemoryInfo), card.handle, &memory) == NVML_SUCCESS) {
    reading.free_memory_bytes = static_cast<int64_t>(memory.free);
  }
  // A failing driver often reports nothing more specific than "unknown error".
  if (result == NVML_ERROR_UNKNOWN && !reading.celsius && !reading.free_memory_bytes) return std::nullopt;

  GpuProcesses processes;
  add_processes(nvml, card.handle, NVML_FUNCTION(nvmlDeviceGetGraphicsRunningProcesses_v3), true, processes);
  add_processes(nvml, card.handle, NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses_v3), false, processes);
  reading.has_per_process_load = add_loads(nvml, card.handle, processes);
  return NvmlReading{card.uuid, card.pci_bus, reading, processes};
}

}  // namespace

void NvmlProbe::start() {
  // NVML looks for cards anew only after its last user has shut it down.
  nvml_.reset();
  nvml_ = std::make_unique<Nvml>();
  cards_ = nvml_->cards();
  expected_cards_ = std::max<size_t>(nvml_->card_count(), 1);
  restarts_.record_attempt();
}

std::vector<NvmlReading> NvmlProbe::read() {
  if (!nvml_ || (incomplete_ && restarts_.is_due())) start();
  std::vector<NvmlReading> readings;
  for (const NvmlCard& card : cards_) {
    if (auto reading = read_card(*nvml_, card)) readings.push_back(std::move(*reading));
  }
  incomplete_ = readings.size() < expected_cards_;
  if (!incomplete_) restarts_.reset();
  return readings;
}

void NvmlProbe::release() {
  cards_.clear();
  nvml_.reset();
}

}  // namespace lullwork
