// The CPU or a CUDA GPU, and how the engine computes on it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/jobs/model_shape.h"

namespace lullwork {

// Of the matrix products. Master weights, norms, the loss and optimiser state are always fp32.
enum class Precision : uint8_t { fp32, bf16 };

struct Device {
  std::optional<int> cuda_index;
  std::string name;
  Precision precision = Precision::fp32;
  // How many tokens pass through the model at once. It halves whenever the device runs out of memory.
  int64_t micro_batch_tokens = 0;
};

// `name` is "cpu" or "cuda:N". The precision is bf16 on cards that have it.
Device open_device(const std::string& name);

int64_t micro_batch_rows(const Device& device, const ModelShape& shape);

// Past this share of a GPU's memory, micro-batches shrink as if the card were full.
void limit_memory(const Device& device, double share);

// A GPU works through a queue, so the time that a step took is known only once that is empty.
void wait_until_idle(const Device& device);

const char* name_of(Precision precision);
bool built_with_cuda();
int cuda_device_count();
std::string libtorch_version();
void set_cpu_threads(int threads);

}  // namespace lullwork
