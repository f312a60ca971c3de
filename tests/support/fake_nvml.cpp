// This fake NVML reports what the JSON file named by LULLWORK_FAKE_NVML says. tests/support/linux/nvml_script.cpp
// writes that file. A reading that is null or absent is withheld. Each start appends "+" to FILE.tally, and each
// shutdown appends "-". With no file there are two cards: a current one, and an old one that does not report its
// memory.
#include <nvml.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

namespace {

using Json = nlohmann::json;
using Script = std::shared_ptr<const Json>;

constexpr const char* two_cards = R"({"cards": [
  {"name": "GeForce RTX 4070", "uuid": "GPU-aaaa", "capability": 89, "memory_bytes": 12884901888},
  {"name": "GeForce GTX 1060", "uuid": "GPU-bbbb", "capability": 61}]})";

struct State {
  std::mutex mutex;
  std::string text;
  Script script;
  std::atomic<int> sessions = 0;
  // As with the real NVML, a driver that has gone stays gone until NVML is started afresh.
  std::atomic<bool> broken = false;
};

// The state is never destroyed, because a thread may still hang in this library when its program ends.
State& state() {
  static auto* const only = new State;
  return *only;
}

Script read_script() {
  const char* const path = std::getenv("LULLWORK_FAKE_NVML");
  std::string text = path == nullptr ? two_cards : R"({"loaded": false})";
  if (path != nullptr) std::getline(std::ifstream(path), text, '\0');
  const std::lock_guard lock(state().mutex);
  if (text != state().text) state().script = std::make_shared<const Json>(Json::parse(text));
  state().text = text;
  return state().script;
}

Script script_when_not_hanging() {
  Script script = read_script();
  for (; script->value("hangs", false); script = read_script())
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return script;
}

void add_to_tally(char mark) {
  if (const char* const path = std::getenv("LULLWORK_FAKE_NVML")) {
    std::ofstream(std::string(path) + ".tally", std::ios::app) << mark;
  }
}

bool has(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

template <class Answer>
nvmlReturn_t with_driver(const Answer& answer) {
  if (state().sessions == 0) return NVML_ERROR_UNINITIALIZED;
  const Script script = script_when_not_hanging();
  if (!script->value("loaded", true)) state().broken = true;
  return state().broken ? NVML_ERROR_DRIVER_NOT_LOADED : answer(*script);
}

// A handle is the card's number plus one.
template <class Answer>
nvmlReturn_t with_card(nvmlDevice_t handle, const Answer& answer) {
  return with_driver([&](const Json& script) {
    const size_t index = reinterpret_cast<size_t>(handle) - 1;
    if (!has(script, "cards") || index >= script["cards"].size()) return NVML_ERROR_GPU_IS_LOST;
    const Json& card = script["cards"][index];
    return card.value("lost", false) ? NVML_ERROR_GPU_IS_LOST : answer(card);
  });
}

template <class Store>
nvmlReturn_t reading(nvmlDevice_t handle, const char* key, const Store& store) {
  return with_card(handle, [&](const Json& card) {
    if (!has(card, key)) return NVML_ERROR_NOT_SUPPORTED;
    store(card[key], card);
    return NVML_SUCCESS;
  });
}

void copy_text(const std::string& text, char* buffer, unsigned length) {
  std::snprintf(buffer, length, "%s", text.c_str());
}

template <class Item>
nvmlReturn_t copy_list(const std::vector<Item>& items, Item* buffer, unsigned* count) {
  const unsigned capacity = std::exchange(*count, static_cast<unsigned>(items.size()));
  if (capacity < items.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::ranges::copy(items, buffer);
  return NVML_SUCCESS;
}

nvmlReturn_t list_processes(nvmlDevice_t handle, bool graphics, unsigned* count, nvmlProcessInfo_t* buffer) {
  return with_card(handle, [&](const Json& card) {
    std::vector<nvmlProcessInfo_t> items;
    for (const Json& process : card.value("processes", Json::array())) {
      if (process.value("draws", false) != graphics) continue;
      const int64_t bytes =
          has(process, "memory_bytes") ? process["memory_bytes"].get<int64_t>() : NVML_VALUE_NOT_AVAILABLE;
      items.push_back({.pid = process["id"], .usedGpuMemory = static_cast<unsigned long long>(bytes)});
    }
    return copy_list(items, buffer, count);
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): NVML names these.
nvmlReturn_t nvmlInit_v2() {
  if (!script_when_not_hanging()->value("loaded", true)) return NVML_ERROR_DRIVER_NOT_LOADED;
  if (state().sessions++ == 0) state().broken = false;
  add_to_tally('+');
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  if (state().sessions == 0) return NVML_ERROR_UNINITIALIZED;
  --state().sessions;
  add_to_tally('-');
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  return with_driver([&](const Json& script) {
    copy_text(script.value("version", "580.65"), version, length);
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  return with_driver([&](const Json& script) {
    *count = has(script, "cards") ? static_cast<unsigned>(script["cards"].size()) : 0;
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* card) {
  *card = reinterpret_cast<nvmlDevice_t>(size_t{index} + 1);  // NOLINT(performance-no-int-to-ptr): never followed.
  return with_card(*card, [](const Json&) { return NVML_SUCCESS; });
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t card, char* name, unsigned length) {
  return reading(card, "name", [&](const Json& value, const Json&) { copy_text(value, name, length); });
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t card, char* uuid, unsigned length) {
  return reading(card, "uuid", [&](const Json& value, const Json&) { copy_text(value, uuid, length); });
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t card, nvmlPciInfo_t* pci) {
  return reading(card, "pci_bus", [&](const Json& value, const Json&) { pci->bus = value; });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t card, nvmlMemory_t* memory) {
  return reading(card, "memory_bytes", [&](const Json& value, const Json& whole) {
    memory->total = value;
    memory->used = whole.value("used_memory_bytes", 0ULL);
    memory->free = memory->total - memory->used;
  });
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t card, int* major, int* minor) {
  return reading(card, "capability", [&](const Json& value, const Json&) {
    *major = value.get<int>() / 10;
    *minor = value.get<int>() % 10;
  });
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t card, nvmlUtilization_t* load) {
  return reading(card, "load_percent", [&](const Json& value, const Json&) { load->gpu = value; });
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t card, nvmlTemperature_t* temperature) {
  if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return reading(card, "celsius", [&](const Json& value, const Json&) { temperature->temperature = value; });
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t card, unsigned* milliwatts) {
  return reading(card, "watts", [&](const Json& value, const Json&) {
    *milliwatts = static_cast<unsigned>(value.get<double>() * 1000);
  });
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t card, unsigned* milliwatts) {
  return reading(card, "watts_limit", [&](const Json& value, const Json&) {
    *milliwatts = static_cast<unsigned>(value.get<double>() * 1000);
  });
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t card, unsigned* count, nvmlProcessInfo_t* items) {
  return list_processes(card, true, count, items);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t card, unsigned* count, nvmlProcessInfo_t* items) {
  return list_processes(card, false, count, items);
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t handle, nvmlProcessUtilizationSample_t* buffer,
                                             unsigned* count, unsigned long long since) {
  return with_card(handle, [&](const Json& card) {
    if (!card.value("knows_load_by_process", true)) return NVML_ERROR_NOT_SUPPORTED;
    // As old as a sample can be.
    const auto taken = std::chrono::system_clock::now().time_since_epoch() - std::chrono::seconds(1);
    const auto timestamp = static_cast<unsigned long long>(taken / std::chrono::microseconds(1));
    std::vector<nvmlProcessUtilizationSample_t> samples;
    for (const Json& process : card.value("processes", Json::array())) {
      const unsigned load = process.value("load_percent", 0U);
      if (load > 0 && timestamp > since)
        samples.push_back({.pid = process["id"], .timeStamp = timestamp, .smUtil = load});
    }
    return samples.empty() ? NVML_ERROR_NOT_FOUND : copy_list(samples, buffer, count);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
