// Reads each GPU's load, heat, power, free memory and users from a driver that may come and go.
#pragma once

#include "core/platform/back_off.h"
#include "core/platform/linux/gpu_strangers.h"
#include "core/platform/linux/nvml.h"

namespace lullwork {

using GpuReadings = std::map<std::string, GpuReading>;

class GpuProbe {
 public:
  explicit GpuProbe(bool in_container) : in_container_(in_container) {}

  GpuReadings read();
  // Shuts NVML down until the next reading, since it keeps a card from sleeping.
  void let_go();

 private:
  void start();
  std::optional<GpuReading> read_card(const NvmlCard& card);

  bool in_container_;
  std::unique_ptr<Nvml> nvml_;
  std::vector<NvmlCard> cards_;
  size_t expected_cards_ = 0;
  // While a card or the whole driver is missing, NVML is started afresh at longer and longer intervals.
  bool incomplete_ = false;
  BackOff restarts_;
  std::map<std::string, GpuStrangers> strangers_;
};

}  // namespace lullwork
