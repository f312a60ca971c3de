// NvmlProbe reads each GPU's load, temperature, power, free memory and processes from a driver that may come and go.
#pragma once

#include "core/platform/back_off.h"
#include "core/platform/gpu_processes.h"
#include "core/platform/nvidia/nvml.h"

namespace lullwork {

struct NvmlReading {
  std::string uuid;
  std::optional<unsigned> pci_bus;
  // The reading's `other_processes` is left empty, because only each operating system's own code can tell which of
  // `processes` are Lullwork's.
  GpuReading reading;
  GpuProcesses processes;
};

class NvmlProbe {
 public:
  std::vector<NvmlReading> read();
  // Shuts NVML down until the next reading, because NVML keeps a card from sleeping.
  void release();

 private:
  void start();

  std::unique_ptr<Nvml> nvml_;
  std::vector<NvmlCard> cards_;
  size_t expected_cards_ = 0;
  // While a card or the whole driver is missing, NVML is started afresh at longer and longer intervals.
  bool incomplete_ = false;
  BackOff restarts_;
};

}  // namespace lullwork
