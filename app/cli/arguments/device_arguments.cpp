#include "app/cli/arguments/device_arguments.h"

#include <algorithm>

#include "core/base/process/this_process.h"
#include "core/platform/tested_device.h"

namespace lullwork {

void declare_device(CommandOptions& command, std::string& device) {
  command.text("--device DEVICE", device,
               "Compute on this device: auto, cpu, cuda:N or vulkan:N. To see the numbers, run lullwork gpus.");
}

void DeviceArguments::declare(CommandOptions& command) {
  declare_device(command, device);
  command.number("--threads N", threads, 1, max_cpu_threads, "Use this many CPU threads. The default is all cores.");
}

TrainerOptions DeviceArguments::tested_trainer() const {
  return find_tested_device(device, {.threads = static_cast<int>(threads.value_or(0))}, log_to_stderr).options;
}

// The server's trainer works beside volunteers, often on the same PC, so it leaves them half the cores.
TrainerOptions server_trainer(const std::string& device) {
  return find_tested_device(device, {.threads = std::max(1, usable_cores() / 2)}, log_to_stderr).options;
}

}  // namespace lullwork
