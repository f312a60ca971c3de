// A CPU or a GPU: its back end, and how the engine computes on it.
#pragma once

#include "core/engine/backend/backend.h"
#include "core/engine/backend/memory_budget.h"
#include "core/architecture/memory_plan.h"

namespace lullwork {

// Of the matrix products. Master weights, norms, the loss and optimiser state are always fp32.
enum class Precision : uint8_t { fp32, bf16, fp16 };

const char* name_of(Precision precision);

// What the user asks of a device that is being opened.
struct DeviceOptions {
  // If it is empty, the back end takes the fastest for the device.
  std::optional<Precision> precision;
  // Uses neither Lullwork's own kernels on libtorch, nor cooperative matrices on Vulkan.
  bool plain = false;
  // Uses cooperative matrices on Vulkan even where they are slower.
  bool cooperative = false;
  MemoryLimits memory;
};

// Copies share the back end.
struct Device {
  std::shared_ptr<Backend> backend;
  std::string name;
  // The hardware and its driver, for a bug report.
  std::string details;
  bool is_gpu = false;
  // It is a GPU that its driver emulates on the CPU.
  bool is_software = false;
  Precision precision = Precision::fp32;
  // Products of fp32 keep 11 bits of each factor, and run on tensor cores.
  bool has_tf32 = false;
  // The most tokens in the model at once, however much memory is free.
  int64_t micro_batch_tokens = cpu_micro_batch_tokens;
  // The most logits that exist at once.
  int64_t logits_at_once = cpu_logits;
  bool always_recompute = false;
  // A job that outgrows fp16 is run in fp32.
  bool may_widen = true;

  ElementType compute_type() const;
  bool has_coarse_products() const { return precision != Precision::fp32 || has_tf32; }
};

// The back end, once it has tried its kernels in the device's precision. A device that computes wrongly is an Error.
Backend& proven_backend(const Device& device);

// From the memory that is free at this moment.
MemoryPlan plan_passes(const Device& device, const ModelShape& shape);

}  // namespace lullwork
