// The CPU or a CUDA GPU, and how the engine computes on it.
#pragma once

#include <string>

#include "core/engine/kernel_set.h"
#include "core/jobs/pass_plan.h"

namespace lullwork {

// Of the matrix products. Master weights, norms, the loss and optimiser state are always fp32.
enum class Precision : uint8_t { fp32, bf16, fp16 };

struct Device {
  // As libtorch calls it.
  std::string id = "cpu";
  std::optional<int> cuda_index;
  std::string name;
  // For a bug report.
  std::string details;
  Precision precision = Precision::fp32;
  // Products of fp32 keep 11 bits of each factor, and run on tensor cores.
  bool has_tf32 = false;
  // The most tokens in the model at once, however much memory is free.
  int64_t micro_batch_tokens = 0;
  bool always_recompute = false;
  // A job that outgrows fp16 is run in fp32.
  bool may_widen = true;
  double memory_share = 1;
  // Unless it is set, the first model that is loaded tries each kernel.
  std::optional<KernelSet> kernels;
};

// `name` is "cpu" or "cuda:N". A GPU's precision is bf16 where it has that, and otherwise fp16.
Device open_device(const std::string& name);

// From the memory that is free at this moment.
PassPlan plan_passes(const Device& device, const ModelShape& shape);

// Past this share of a GPU's memory, micro-batches shrink as if the card were full.
void limit_memory(Device& device, double share);
// The most that this process has held of a GPU's memory, besides CUDA's own. Zero for the CPU.
int64_t peak_memory(const Device& device);

// A GPU works through a queue, so the time that a step took is known only once that is empty.
void wait_until_idle(const Device& device);

inline bool has_coarse_products(const Device& device) { return device.precision != Precision::fp32 || device.has_tf32; }
const char* name_of(Precision precision);
bool built_with_cuda();
int cuda_device_count();
std::string libtorch_version();
void set_cpu_threads(int threads);

}  // namespace lullwork
