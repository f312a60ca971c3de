#include "core/engine/backend/device.h"

#include <array>

namespace lullwork {
namespace {

// A CPU's passes get a fixed budget, since a PC that runs out of memory swaps or kills the process instead of giving an
// error.
constexpr int64_t cpu_pass_bytes = 1'500'000'000;

}  // namespace

const char* name_of(Precision precision) {
  constexpr std::array names = {"fp32", "bf16", "fp16"};
  return names.at(static_cast<size_t>(precision));
}

ElementType Device::compute_type() const {
  if (precision == Precision::fp32) return ElementType::f32;
  return precision == Precision::bf16 ? ElementType::bf16 : ElementType::f16;
}

Backend& verified_backend(const Device& device) {
  if (const std::string& fault = device.backend->prepare(device.compute_type()).fault; !fault.empty())
    fail("{} computes wrongly in {} ({}), so it is not used.", device.name, name_of(device.precision), fault);
  return *device.backend;
}

MemoryPlan plan_passes(const Device& device, const ModelShape& shape) {
  const std::optional<int64_t> free_bytes = device.backend->free_bytes();
  // A tenth of the free memory is lost to fragmentation.
  MemoryPlan plan = plan_passes(shape, device.micro_batch_tokens / shape.context, size_of(device.compute_type()),
                                free_bytes ? *free_bytes / 10 * 9 : cpu_pass_bytes);
  plan.recompute = plan.recompute || device.always_recompute;
  return plan;
}

}  // namespace lullwork
