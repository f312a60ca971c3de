// Describes a CPU or a GPU: its back end, and how the engine computes on it.
#pragma once

#include "core/architecture/memory_plan.h"
#include "core/engine/backend/backend.h"
#include "core/engine/backend/memory_budget.h"

namespace lullwork {

// This is the precision of the matrix products. Master weights, norms, the loss and the optimiser state are always
// fp32.
enum class Precision : uint8_t { fp32, bf16, fp16 };

const char* name_of(Precision precision);

// Holds what the user asks of a device that is being opened.
struct DeviceOptions {
  // Without a precision, the back end takes the fastest one for the device.
  std::optional<Precision> precision;
  // True to use neither Lullwork's own kernels on libtorch nor cooperative matrices on Vulkan.
  bool plain = false;
  // True to use cooperative matrices on Vulkan even where they are slower.
  bool cooperative = false;
  MemoryLimits memory;
};

// Copies of a device share its back end.
struct Device {
  std::shared_ptr<Backend> backend;
  std::string name;
  // This describes the hardware and its driver, for a bug report.
  std::string details;
  bool is_gpu = false;
  // True for a GPU that its driver emulates on the CPU.
  bool is_software = false;
  Precision precision = Precision::fp32;
  // True if fp32 products run on tensor cores, which keep 11 bits of each factor.
  bool has_tf32 = false;
  // A micro-batch has at most this many tokens, however much memory is free.
  int64_t micro_batch_tokens = cpu_micro_batch_tokens;
  // At most this many logits exist at once.
  int64_t max_logits = cpu_logits;
  bool always_recompute = false;
  // True if a job that overflows fp16 is run again in fp32.
  bool may_fall_back_to_fp32 = true;

  ElementType compute_type() const;
  bool has_reduced_precision() const { return precision != Precision::fp32 || has_tf32; }
};

// Returns the back end once it has tested its kernels in the device's precision. It throws an Error if the device
// computes wrongly.
Backend& verified_backend(const Device& device);

// Plans the micro-batches from the memory that is free at this moment.
MemoryPlan plan_passes(const Device& device, const ModelShape& shape);

}  // namespace lullwork
