#include "core/platform/windows/gpu_probe.h"

#include <algorithm>
#include <charconv>

#include "core/platform/windows/processes.h"

namespace lullwork {
namespace {

std::optional<unsigned> hexadecimal_byte(std::string_view text, size_t position) {
  if (position + 2 > text.size()) return std::nullopt;
  const char* const end = text.data() + position + 2;
  unsigned value = 0;
  return std::from_chars(end - 2, end, value, 16).ptr == end ? std::optional(value) : std::nullopt;
}

// Vulkan lists the LUID's eight bytes in memory order, which puts the lowest first.
std::optional<uint64_t> luid_from_text(std::string_view text) {
  uint64_t luid = 0;
  for (size_t i = 0; i < sizeof luid; ++i) {
    const std::optional<unsigned> byte = hexadecimal_byte(text, 2 * i);
    if (!byte) return std::nullopt;
    luid |= uint64_t{*byte} << (8 * i);
  }
  return luid;
}

std::optional<unsigned> bus_of(std::string_view pci_address) {
  return hexadecimal_byte(pci_address, pci_address.find(':') + 1);
}

std::vector<GpuProcess> foreign_processes(const GpuProcesses& processes, const ProcessNames& names) {
  std::vector<GpuProcess> other_processes;
  for (const auto& [id, process] : processes) {
    // A process that has ended is left out, because it may have been a trainer.
    if (names.contains(id) && !is_ours(id, names.at(id))) other_processes.emplace_back(process).program = names.at(id);
  }
  return other_processes;
}

}  // namespace

std::optional<uint64_t> GpuProbe::luid_on_bus(std::optional<unsigned> bus,
                                              const std::function<bool(uint64_t)>& is_current) {
  const auto find = [&]() -> std::optional<uint64_t> {
    for (const DisplayCard& known : cards_) {
      if (known.pci_bus == bus && known.luid && is_current(*known.luid)) return known.luid;
    }
    return std::nullopt;
  };
  if (!bus) return std::nullopt;
  if (!find() && searches_.is_due()) {
    searches_.record_attempt();
    cards_ = find_cards_();
  }
  return find();
}

GpuReading GpuProbe::read_from_system(const Gpu& gpu, const UsageByCard& counted, GpuProcesses& processes) {
  std::optional<AdapterSensors> sensors;
  const auto is_current = [&](uint64_t luid) {
    sensors = read_adapter_sensors(d3dkmt_, luid);
    return sensors || counted.contains(luid);
  };
  std::optional<uint64_t> luid = luid_from_text(gpu.luid);
  // A card gets a new LUID when its driver restarts, but it stays on its bus.
  if (!luid || !is_current(*luid)) luid = luid_on_bus(bus_of(gpu.pci_address), is_current);
  if (!luid) return {};

  GpuReading reading;
  if (sensors) reading = {.celsius = sensors->celsius, .power_percent = sensors->power_percent};
  const auto usage = counted.find(*luid);
  if (usage == counted.end()) return reading;
  processes = usage->second.processes;
  reading.has_per_process_load = true;
  reading.load_percent = usage->second.load_percent;
  // An integrated GPU's dedicated memory is only the part that the firmware has set aside.
  const std::optional<int64_t> used = usage->second.memory_bytes;
  if (used && gpu.kind == CardKind::discrete && gpu.memory_bytes > 0)
    reading.free_memory_bytes = std::max<int64_t>(0, gpu.memory_bytes - *used);
  return reading;
}

GpuReadings GpuProbe::read(const std::vector<Gpu>& system_gpus) {
  const std::vector<NvmlReading> cards = nvml_.read();
  if (cards.empty() && system_gpus.empty()) return {};
  if (!counters_) counters_ = std::make_unique<GpuCounters>();
  const UsageByCard counted = counters_->read().value_or(UsageByCard());
  const ProcessNames names = list_processes();
  GpuReadings readings;
  for (const Gpu& gpu : system_gpus) {
    GpuProcesses processes;
    GpuReading& reading = readings[gpu.uuid] = read_from_system(gpu, counted, processes);
    reading.other_processes = foreign_processes(processes, names);
  }
  for (const NvmlReading& card : cards) {
    GpuReading& reading = readings[card.uuid] = card.reading;
    // NVML and the counters name a card differently, and Device Manager knows both names.
    const std::optional<uint64_t> luid = luid_on_bus(card.pci_bus, [&](uint64_t any) { return counted.contains(any); });
    // NVML's own list holds every program with a window and says little about any, so the counters are preferred.
    reading.has_per_process_load = luid.has_value();
    reading.other_processes = foreign_processes(luid ? counted.at(*luid).processes : card.processes, names);
  }
  return readings;
}

void GpuProbe::release() {
  nvml_.release();
  counters_.reset();
}

}  // namespace lullwork
