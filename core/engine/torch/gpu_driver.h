// GpuDriver is what the libtorch back end needs from a GPU besides libtorch's operators. cuda_driver.cpp implements it.
#pragma once

#include "core/engine/backend/backend.h"
#include "core/engine/backend/memory_budget.h"

namespace lullwork {

// These are the values of cudaError_t that the back end tells apart.
enum class CudaStatus : int16_t {
  success = 0,
  out_of_memory = 2,
  devices_unavailable = 46,
  no_device = 100,
  uncorrectable_memory = 214,
  launch_timeout = 702,
  context_destroyed = 709,
  launch_failure = 719,
  unknown = 999,
};

struct PoolUsage {
  // This is how many bytes the live tensors take.
  int64_t allocated = 0;
  // This is the most bytes that the pool has ever reserved from the driver.
  int64_t peak = 0;
};

class GpuDriver {
 public:
  virtual ~GpuDriver() = default;

  // Returns true if both the card and this build of libtorch have FlashAttention.
  virtual bool has_flash_attention() const = 0;

  // The back end calls this before each operation.
  virtual void begin_operation() = 0;
  virtual void wait_until_idle() = 0;
  virtual std::unique_ptr<DeviceTimer> start_timer() = 0;
  // Returns the error that has left the GPU unusable, if there is one. cuBLAS reports such errors under codes of its
  // own.
  virtual CudaStatus sticky_error() = 0;

  // The pool is libtorch's caching allocator.
  virtual void release_unused_memory() = 0;
  virtual MemoryReading read_memory() const = 0;
  virtual PoolUsage pool_usage() const = 0;
  // An allocation that would take the pool past this size fails.
  virtual void limit_pool(int64_t bytes) = 0;
};

}  // namespace lullwork
