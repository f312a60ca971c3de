#include "core/platform/linux/gpu/drm_probe.h"

#include <algorithm>

#include "core/platform/gpu_processes.h"

namespace lullwork {
namespace {

// If a card is busier than its visible processes by this much, a process that cannot be seen is using it.
constexpr int unexplained_load_percent = 30;

// nouveau and NVIDIA's own driver report no engine times.
bool reports_engine_times(const std::string& driver) {
  return driver == "amdgpu" || driver == "i915" || driver == "xe";
}

}  // namespace

GpuReadings DrmProbe::read(const std::vector<Gpu>& gpus) { return read_at(gpus, age_.seconds()); }

GpuReadings DrmProbe::read_at(const std::vector<Gpu>& gpus, double now) {
  std::vector<std::string> uuids(gpus.size());
  std::ranges::transform(gpus, uuids.begin(), &Gpu::uuid);
  if (read_time_ && now - *read_time_ < load_window_seconds && uuids == read_cards_) return readings_;
  std::map<std::string, DrmUsage> usage = clients_.read(now);
  readings_.clear();
  for (const Gpu& gpu : gpus) {
    if (auto reading = read_card(gpu, usage[gpu.pci_address], now)) readings_[gpu.uuid] = std::move(*reading);
  }
  read_time_ = now;
  read_cards_ = uuids;
  return readings_;
}

std::optional<GpuReading> DrmProbe::read_card(const Gpu& gpu, const DrmUsage& usage, double now) {
  Card& card = cards_.try_emplace(gpu.uuid, Card{DrmSensors(pci_devices_ / gpu.pci_address)}).first->second;
  const std::string driver = card.sensors.driver();
  if (driver.empty() && card.had_driver) return std::nullopt;
  card.had_driver = !driver.empty();

  GpuReading reading = card.sensors.read(now);
  reading.other_processes = card.process_filter.filter(usage.processes);
  // Another user's processes cannot be read, a container hides the host's, and ROCm's work is in no fdinfo.
  const int unexplained = reading.load_percent.value_or(0) - usage.load_percent.value_or(0);
  reading.has_per_process_load =
      reports_engine_times(driver) && !in_container_ && unexplained < unexplained_load_percent;
  if (!reading.load_percent) reading.load_percent = usage.load_percent;
  if (gpu.kind == CardKind::integrated) {
    // For an integrated GPU, the driver reports only the part of the memory that the firmware has set aside.
    reading.free_memory_bytes.reset();
  } else if (!reading.free_memory_bytes && usage.memory_bytes && gpu.memory_bytes > 0) {
    reading.free_memory_bytes = std::max<int64_t>(0, gpu.memory_bytes - *usage.memory_bytes);
  }
  return reading;
}

}  // namespace lullwork
