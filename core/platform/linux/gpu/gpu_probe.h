// GpuProbe reads each GPU that NVML knows, and lists the other programs that use it.
#pragma once

#include "core/platform/gpu_watch.h"
#include "core/platform/linux/gpu/gpu_strangers.h"
#include "core/platform/nvidia/card_probe.h"

namespace lullwork {

class GpuProbe {
 public:
  explicit GpuProbe(bool in_container) : in_container_(in_container) {}

  GpuReadings read();
  void let_go() { cards_.let_go(); }

 private:
  bool in_container_;
  CardProbe cards_;
  std::map<std::string, GpuStrangers> strangers_;
};

}  // namespace lullwork
