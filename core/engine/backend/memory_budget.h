// Decides how much of a GPU's memory the trainer's tensors may take.
#pragma once

#include <cstdint>

namespace lullwork {

// Both limits include what the driver itself takes for this process.
struct MemoryLimits {
  // The trainer may take this fraction of the card's whole memory.
  double share = 1;
  // Zero bytes means that there is no such limit.
  int64_t bytes = 0;
};

struct MemoryReading {
  int64_t total = 0;
  // No process has taken this memory.
  int64_t free = 0;
  // This process has taken this memory for tensors, whether or not they use it at the moment.
  int64_t pool = 0;
  // The driver has also taken this memory for this process: for its context, code and workspaces.
  int64_t overhead = 0;
};

// Returns the size to which the pool may grow. It never counts on memory that is not free, since Windows would then
// move tensors to the PC's memory instead of failing.
int64_t tensor_budget(const MemoryLimits& limits, const MemoryReading& reading);

}  // namespace lullwork
