// Gpu combines an open device with its memory pool and its queue, which is all that is needed to run a shader.
#pragma once

#include "core/engine/backend/device.h"
#include "core/engine/vulkan/driver/queue.h"

namespace lullwork::vulkan {

class Gpu {
 public:
  Gpu(std::shared_ptr<const Context> context, const MemoryLimits& limits, Shaders shaders);

  const PhysicalDevice& physical() const { return context_->physical(); }
  Queue& queue() { return queue_; }
  const MemoryPool& pool() const { return *pool_; }

  DeviceTensor allocate(const Shape& shape, ElementType type);
  void renew_budget();
  void run(const Dispatch& dispatch) { queue_.run(dispatch); }

  // Returns the grid for a shader that loops with FOR_ELEMENTS. `accesses` is roughly how many numbers the shader reads
  // and writes for each element.
  static Grid elementwise_grid(int64_t count, double accesses = 3);
  // Returns the grid for a shader whose workgroups each loop over a row of this width with FOR_COLUMNS.
  Grid row_grid(int64_t rows, int64_t width, double accesses = 4) const;

  // Computes target = scale x the sum of the rows of `source` + addend_scale x addend, where `source` is (rows, C) and
  // the other two are (C). The order of the sum never changes.
  void sum_rows(const DeviceTensor& target, DeviceTensor source, double scale, const DeviceTensor& addend,
                double addend_scale);

 private:
  std::shared_ptr<const Context> context_;
  std::shared_ptr<MemoryPool> pool_;
  // The queue is declared last so that it is destroyed first, which waits for the device.
  Queue queue_;
};

}  // namespace lullwork::vulkan
