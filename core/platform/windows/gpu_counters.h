// Each process's use of each GPU, from the counters that Task Manager shows. Under Windows, NVML cannot tell.
#pragma once

#include "core/base/clock.h"
#include "core/platform/nvidia/card_probe.h"

namespace lullwork {

// By each card's LUID.
using UsersByCard = std::map<uint64_t, GpuUsers>;

class GpuCounters {
 public:
  GpuCounters();
  ~GpuCounters();
  GpuCounters(const GpuCounters&) = delete;
  GpuCounters& operator=(const GpuCounters&) = delete;

  // Nothing where Windows has no such counters, and the first time, since a load is measured between two readings.
  std::optional<UsersByCard> read();

 private:
  void* query_ = nullptr;
  void* loads_ = nullptr;
  void* memory_ = nullptr;
  std::optional<Stopwatch> since_reading_;
  std::optional<UsersByCard> last_;
};

}  // namespace lullwork
