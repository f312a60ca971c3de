// The command `gpus` lists this PC's graphics cards, and says whether each can train.
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/volunteer/policy/policy.h"

namespace lullwork {
namespace {

using Readings = std::map<std::string, GpuReading>;

// A first reading may come late, so the probes are given up to two seconds.
Readings read_gpus(const std::vector<DeviceInfo>& devices) {
  WatchList watch_list;
  size_t expected = 0;
  for (const DeviceInfo& device : devices) {
    if (device.gpu && device.gpu->is_read_by_system()) watch_list.system_gpus.push_back(*device.gpu);
    if (device.gpu && device.gpu->can_be_read()) ++expected;
  }
  if (expected == 0) return {};
  const std::unique_ptr<PcWatcher> watcher = watch_this_pc();
  for (const Stopwatch waited;; sleep_for(0.1)) {
    const PcState state = watcher->poll(watch_list);
    if (state.gpus.size() >= expected || state.on_battery || waited.seconds() > 2) return state.gpus;
  }
}

std::vector<std::string> usable_ids(const DeviceInfo& device) {
  std::vector<std::string> ids;
  for (const DeviceBackend& backend : device.backends) {
    if (backend.problem.empty()) ids.push_back(backend.id);
  }
  return ids;
}

std::vector<std::string> notes_on(const DeviceInfo& device, const Gpu& gpu, const Readings& readings) {
  if (!device.usable()) return {};
  std::vector<std::string> notes;
  if (gpu.kind == CardKind::integrated)
    notes.push_back(formatted("It is integrated, and so is off by default: lullwork settings device.{}=on", device.id));
  if (gpu.kind == CardKind::software)
    notes.push_back(formatted("It is a software driver on the CPU, and is used only with --device {}.", device.id));
  if (const auto found = readings.find(gpu.uuid); found != readings.end()) {
    notes.push_back(temperature_note(device, found->second));
  } else if (!gpu.can_be_read()) {
    notes.push_back(temperature_note(device, {}));
  }
  notes.push_back(device.advice);
  std::erase(notes, "");
  return notes;
}

Json gpu_to_json(const DeviceInfo& device, const Gpu& gpu, const std::vector<std::string>& notes) {
  constexpr std::array kinds = {"discrete", "integrated", "software"};
  return {{"device", device.id},
          {"name", gpu.name},
          {"uuid", gpu.uuid},
          {"driver", gpu.driver},
          {"usable", device.usable()},
          {"memory_bytes", gpu.memory_bytes > 0 ? Json(gpu.memory_bytes) : Json()},
          {"problem", device.problem},
          {"kind", kinds.at(static_cast<size_t>(gpu.kind))},
          {"devices", usable_ids(device)},
          {"notes", notes}};
}

std::string gpu_to_text(const DeviceInfo& device, const Gpu& gpu, const std::vector<std::string>& notes) {
  const std::string memory = gpu.memory_bytes > 0 ? formatted("{} MiB, ", with_commas(gpu.memory_bytes >> 20)) : "";
  const std::vector<std::string> ids = usable_ids(device);
  const std::string ability = ids.size() > 1 ? formatted("It can train as {}.", joined(ids, " or ")) : "It can train.";
  std::string text = formatted("{}  {} ({}driver {}, {}). {}\n", device.id, gpu.name, memory, gpu.driver, gpu.uuid,
                               device.usable() ? ability : device.problem);
  for (const std::string& note : notes) text += formatted("  {}\n", note);
  return text;
}

void gpus_command(const CommonArguments& arguments) {
  Json all = Json::array();
  std::string text;
  bool has_card = false;
  const std::vector<DeviceInfo> devices = detect_devices();
  const Readings readings = read_gpus(devices);
  for (const DeviceInfo& device : devices) {
    if (!device.gpu) continue;
    const std::vector<std::string> notes = notes_on(device, *device.gpu, readings);
    all.push_back(gpu_to_json(device, *device.gpu, notes));
    text += gpu_to_text(device, *device.gpu, notes);
    has_card = has_card || device.is(CardKind::discrete);
  }
  if (!has_card) text += why_no_gpu(devices, find_gpu_vendors()) + " This PC can donate its CPU.\n";
  std::cout << (arguments.json ? to_text(all) + "\n" : text);
}

}  // namespace

void add_gpus_command(CommandLine& line) {
  line.add("gpus", "List this PC's GPUs, and say whether each can train.", "gpus", gpus_command,
           [](CommandOptions&, CommonArguments&) {});
}

}  // namespace lullwork
