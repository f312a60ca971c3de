// Provides a second libtorch device that lives in the PC's memory. Like a GPU, it refuses to mix its tensors with the
// CPU's, can run out of memory, makes the host wait for some copies, and has CUDA's operators for attention.
#pragma once

#include <cstdint>

#include "core/engine/backend/device.h"
#include "core/engine/torch/gpu_driver.h"

namespace lullwork {

struct SecondDevice {
  // The driver reports this reading, with the memory that is `in_use` moved from its `free` to its `pool`.
  MemoryReading reading = {.total = int64_t{1} << 40, .free = int64_t{1} << 40};
  // This much memory is really there. It is less if another program has taken memory since the driver was asked.
  int64_t capacity = INT64_MAX;
  // The back end has limited its pool to this size.
  int64_t pool_limit = INT64_MAX;
  int64_t in_use = 0;
  int64_t peak = 0;
  int64_t refusals = 0;
  // This counts the copies for which the host would have waited.
  int64_t waits = 0;

  bool has_flash_attention = true;
  // FlashAttention's output is multiplied by this number.
  double flash_gain = 1;
  int64_t flash_calls = 0;
  int64_t efficient_calls = 0;

  // Unless this is `success`, each of libtorch's own kernels fails with it.
  CudaStatus failure = CudaStatus::success;
  // True if the failure is reported as cuBLAS does it, without CUDA's code.
  bool fails_in_cublas = false;
};

SecondDevice& second_device();
Device open_second_device(const DeviceOptions& options = {});

// This shows that the device notices a tensor that is on the wrong device.
void add_a_cpu_tensor_to_one_of_its_own();

}  // namespace lullwork
