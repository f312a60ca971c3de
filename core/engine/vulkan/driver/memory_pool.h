// MemoryPool suballocates tensors from a few large buffers, so that only the first training step asks the driver for
// memory.
//
// Freed memory is reused at once. That is safe, because the queue orders every use of it after the previous one.
#pragma once

#include <list>
#include <map>

#include "core/engine/backend/device_tensor.h"
#include "core/engine/vulkan/driver/context.h"

namespace lullwork::vulkan {

// A Region is the bytes of a buffer from `first` up to, but not including, `end`.
struct Region {
  VkBuffer buffer{};
  int64_t first = 0;
  int64_t end = 0;

  bool overlaps(const Region& other) const { return buffer == other.buffer && first < other.end && other.first < end; }
};

Region region_of(const DeviceTensor& tensor);

// The pool's tensors keep the pool alive.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  MemoryPool(std::shared_ptr<const Context> context, const MemoryLimits& limits);

  // Throws OutOfDeviceMemory if the tensor would take the pool past its budget.
  DeviceTensor allocate(const Shape& shape, ElementType type);
  // Frees the empty buffers, and asks the driver for a new budget. The queue must be idle.
  void renew_budget();
  bool has_empty_buffers() const;

  int64_t free_bytes() const { return budget_ - in_use_; }
  int64_t peak_bytes() const { return peak_; }

 private:
  struct Block {
    Buffer buffer;
    // This maps the offset of each free range to its length. Neighbouring ranges are always merged.
    std::map<int64_t, int64_t> free_ranges;

    bool is_empty() const { return free_ranges.size() == 1 && free_ranges.begin()->second == buffer.bytes(); }
  };
  struct Storage;
  friend Region region_of(const DeviceTensor& tensor);

  Block& add_block(int64_t min_bytes);
  void deallocate(Block& block, int64_t first, int64_t bytes);

  std::shared_ptr<const Context> context_;
  MemoryLimits limits_;
  std::list<Block> blocks_;
  int64_t budget_ = 0;
  // These are the bytes of all buffers, the peak of that figure, and the bytes that tensors hold.
  int64_t reserved_ = 0;
  int64_t peak_ = 0;
  int64_t in_use_ = 0;
};

}  // namespace lullwork::vulkan
