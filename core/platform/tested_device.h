// These functions choose the device for an owner's command, which starts its trainers without a volunteer's supervisor.
#pragma once

#include "core/base/log.h"
#include "core/platform/devices.h"

namespace lullwork {

struct TestedDevice {
  // This is the id of the back end that passed the self-test.
  std::string id;
  TrainerOptions options;
};

// A GPU takes its self-test first, and falls back to slower modes as a volunteer's GPU does. A GPU that cannot train at
// all is an error if it was chosen by name, whereas "auto" goes on to the next GPU or the CPU. Every fallback is
// logged. `options` are the settings that do not depend on the device.
TestedDevice choose_tested_device(std::vector<DeviceInfo> devices, const std::string& wanted,
                                  const TrainerOptions& options, const Log& log);
// Chooses among this PC's devices. No GPU driver is loaded when the CPU is wanted.
TestedDevice find_tested_device(const std::string& wanted, const TrainerOptions& options, const Log& log);

}  // namespace lullwork
