#include "core/engine/vulkan/gpu.h"

#include <algorithm>

namespace lullwork::vulkan {
namespace {

// A GPU does about this many FLOPs of a matmul in the time that it takes to move one element to or from its memory.
constexpr double access_cost = 150;
constexpr int64_t max_threads = 256;

}  // namespace

Gpu::Gpu(std::shared_ptr<const Context> context, const MemoryLimits& limits, Shaders shaders)
    : context_(std::move(context)), pool_(std::make_shared<MemoryPool>(context_, limits)), queue_(*context_, shaders) {}

DeviceTensor Gpu::allocate(const Shape& shape, ElementType type) {
  try {
    return pool_->allocate(shape, type);
  } catch (const OutOfDeviceMemory&) {
    // Several empty buffers may each be too small, and freeing them may make room for a large one.
    if (!pool_->has_empty_buffers()) throw;
    renew_budget();
    return pool_->allocate(shape, type);
  }
}

void Gpu::renew_budget() {
  queue_.wait_until_idle();
  pool_->renew_budget();
}

Grid Gpu::elementwise_grid(int64_t count, double accesses) {
  return {ceil_div(count, 4 * max_threads), max_threads, access_cost * accesses * static_cast<double>(count)};
}

Grid Gpu::row_grid(int64_t rows, int64_t width, double accesses) const {
  // A single subgroup reduces without shared memory. Only two workgroup sizes are used, so that there are few variants
  // to compile.
  const int64_t subgroup = std::min(physical().subgroup_size, max_threads);
  const int64_t threads = width <= 32 * subgroup ? subgroup : std::min(8 * subgroup, max_threads);
  return {rows, threads, access_cost * accesses * static_cast<double>(rows * width)};
}

void Gpu::sum_rows(const DeviceTensor& target, DeviceTensor source, double scale, const DeviceTensor& addend,
                   double addend_scale) {
  constexpr int64_t chunk = 64;
  const int64_t width = target.count();
  while (true) {
    const int64_t rows = source.count() / width;
    const bool is_last = rows <= chunk;
    const DeviceTensor sums = is_last ? target : allocate({ceil_div(rows, chunk), width}, ElementType::f32);
    run({"sum_rows",
         elementwise_grid(sums.count(), static_cast<double>(std::min(rows, chunk) + 1)),
         {source, is_last ? addend : DeviceTensor()},
         {sums},
         {rows, width, chunk, is_last ? scale : 1, addend_scale}});
    if (is_last) return;
    source = sums;
  }
}

}  // namespace lullwork::vulkan
