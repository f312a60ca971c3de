// GpuProbe reads each GPU that NVML knows, and lists the other programs that use it.
#pragma once

#include "core/platform/gpu_monitor.h"
#include "core/platform/linux/gpu/foreign_process_filter.h"
#include "core/platform/nvidia/nvml_probe.h"

namespace lullwork {

class GpuProbe {
 public:
  explicit GpuProbe(bool in_container) : in_container_(in_container) {}

  GpuReadings read();
  void release() { cards_.release(); }

 private:
  bool in_container_;
  NvmlProbe cards_;
  std::map<std::string, ForeignProcessFilter> process_filters_;
};

}  // namespace lullwork
