// GpuCounters measures each process's use of each GPU from the performance counters that Task Manager shows. NVML
// cannot report that on Windows.
#pragma once

#include "core/base/clock.h"
#include "core/platform/gpu_processes.h"

namespace lullwork {

struct CardUsage {
  GpuProcesses processes;
  // This is the load of the busiest graphics or compute engine, summed over all processes.
  int load_percent = 0;
  // This is how much of the card's own memory is in use.
  std::optional<int64_t> memory_bytes;
};

// The keys are the cards' LUIDs.
using UsageByCard = std::map<uint64_t, CardUsage>;

class GpuCounters {
 public:
  GpuCounters();
  ~GpuCounters();
  GpuCounters(const GpuCounters&) = delete;
  GpuCounters& operator=(const GpuCounters&) = delete;

  // Returns nothing where Windows has no such counters. The first call returns nothing too, because a load is measured
  // between two readings.
  std::optional<UsageByCard> read();

 private:
  void* query_ = nullptr;
  void* loads_ = nullptr;
  void* memory_ = nullptr;
  void* card_memory_ = nullptr;
  std::optional<Stopwatch> since_reading_;
  std::optional<UsageByCard> last_;
};

}  // namespace lullwork
