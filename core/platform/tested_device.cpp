#include "core/platform/tested_device.h"

#include <algorithm>

#include "core/runner/fallbacks.h"

namespace lullwork {
namespace {

TestedDevice test_gpu(const DeviceInfo& device, const TrainerOptions& options, const Log& log) {
  Fallbacks fallbacks(device.name, device.trainer_devices());
  std::optional<Trainer> trainer;
  const auto start = [&](const TrainerOptions& mode) -> Trainer& { return trainer.emplace(mode); };
  const TrainerReady ready = fallbacks.start_tested(options, start).ready();
  for (const std::string& note : {device.advice, fallbacks.sentence(), ready.fallback}) {
    if (!note.empty()) log(note);
  }
  const TrainerOptions passed = fallbacks.applied_to(options);
  return {std::ranges::find(device.backends, passed.device, &DeviceBackend::device)->id, passed};
}

}  // namespace

TestedDevice choose_tested_device(std::vector<DeviceInfo> devices, const std::string& wanted,
                                  const TrainerOptions& options, const Log& log) {
  while (true) {
    const DeviceInfo device = choose_device(devices, wanted);
    // A software driver has nothing to fall back to, and its trainer checks every shader at each start anyway.
    if (!device.gpu || device.is(CardKind::software))
      return {device.id, Fallbacks(device.name, device.trainer_devices()).applied_to(options)};
    std::string problem;
    try {
      return test_gpu(device, options, log);
    } catch (const SelfTestFailed& failure) {
      problem = formatted("The {} failed its self-test ({}).", device.name, failure.what());
    } catch (const Error& error) {
      problem = formatted("The {} could not take its self-test. {}", device.name, error.what());
    }
    if (wanted != "auto") fail("{} Use another device, such as --device cpu.", problem);
    std::erase_if(devices, [&](const DeviceInfo& other) { return other.key() == device.key(); });
    log(formatted("{} The {} is used instead.", problem, choose_device(devices, wanted).name));
  }
}

TestedDevice find_tested_device(const std::string& wanted, const TrainerOptions& options, const Log& log) {
  const bool needs_gpus = wanted != "cpu" && is_device_name(wanted);
  return choose_tested_device(needs_gpus ? detect_devices() : describe_devices({}, false), wanted, options, log);
}

}  // namespace lullwork
