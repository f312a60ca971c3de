#include "core/engine/vulkan/driver/memory_pool.h"

#include <algorithm>

#include "core/engine/backend/backend.h"

namespace lullwork::vulkan {
namespace {

// No driver needs a larger alignment for the start of a storage buffer.
constexpr int64_t storage_alignment = 256;
constexpr int64_t min_block_bytes = 4 << 20;
constexpr int64_t max_block_bytes = 256 << 20;

int64_t aligned(int64_t bytes) { return (bytes + storage_alignment - 1) / storage_alignment * storage_alignment; }

}  // namespace

struct MemoryPool::Storage : DeviceStorage {
  Storage(std::shared_ptr<MemoryPool> owner, Block& parent, int64_t first_byte, int64_t length)
      : pool(std::move(owner)), block(parent), first(first_byte), bytes(length) {}
  ~Storage() override { pool->deallocate(block, first, bytes); }

  std::shared_ptr<MemoryPool> pool;
  Block& block;
  int64_t first;
  int64_t bytes;
};

Region region_of(const DeviceTensor& tensor) {
  const auto& storage = tensor.storage<MemoryPool::Storage>();
  const int64_t first = storage.first + (tensor.offset() * size_of(tensor.type()));
  return {storage.block.buffer.handle(), first, first + tensor.bytes()};
}

MemoryPool::MemoryPool(std::shared_ptr<const Context> context, const MemoryLimits& limits)
    : context_(std::move(context)), limits_(limits) {
  renew_budget();
}

DeviceTensor MemoryPool::allocate(const Shape& shape, ElementType type) {
  const int64_t bytes = aligned(element_count(shape) * size_of(type));
  if (const int64_t max_bytes = context_->physical().limits.maxStorageBufferRange; bytes > max_bytes) {
    fail("This model needs a tensor of {}, and the Vulkan driver of the {} allows at most {}.", as_size(bytes),
         context_->physical().card.name, as_size(max_bytes));
  }
  // The allocator uses best fit: it takes the smallest free range that is large enough, which keeps the large ones
  // whole.
  Block* best = nullptr;
  std::pair<int64_t, int64_t> range{0, INT64_MAX};
  for (Block& block : blocks_) {
    for (const auto& [first, length] : block.free_ranges) {
      if (length < bytes || length >= range.second) continue;
      best = &block;
      range = {first, length};
    }
  }
  if (best == nullptr) {
    best = &add_block(bytes);
    range = {0, best->buffer.bytes()};
  }
  best->free_ranges.erase(range.first);
  if (range.second > bytes) best->free_ranges[range.first + bytes] = range.second - bytes;
  in_use_ += bytes;
  return {std::make_shared<Storage>(shared_from_this(), *best, range.first, bytes), shape, type};
}

MemoryPool::Block& MemoryPool::add_block(int64_t min_bytes) {
  const int64_t headroom = (budget_ - reserved_) / storage_alignment * storage_alignment;
  if (min_bytes > headroom) fail<OutOfDeviceMemory>("It may use {} at this moment.", as_size(budget_));
  // Blocks grow with the pool, so that a small model takes little and a large one needs few.
  const int64_t usual = std::clamp(aligned(reserved_ / 2), min_block_bytes, max_block_bytes);
  const int64_t bytes = std::clamp(usual, min_bytes, headroom);
  blocks_.push_back({Buffer(*context_, bytes, Buffer::Use::tensors), {{0, bytes}}});
  reserved_ += bytes;
  peak_ = std::max(peak_, reserved_);
  return blocks_.back();
}

void MemoryPool::deallocate(Block& block, int64_t first, int64_t bytes) {
  in_use_ -= bytes;
  const auto range = block.free_ranges.emplace(first, bytes).first;
  const auto merge_with_next = [&](std::map<int64_t, int64_t>::iterator earlier) {
    const auto next = std::next(earlier);
    if (next == block.free_ranges.end() || earlier->first + earlier->second != next->first) return;
    earlier->second += next->second;
    block.free_ranges.erase(next);
  };
  merge_with_next(range);
  if (range != block.free_ranges.begin()) merge_with_next(std::prev(range));
}

bool MemoryPool::has_empty_buffers() const { return std::ranges::any_of(blocks_, &Block::is_empty); }

void MemoryPool::renew_budget() {
  blocks_.remove_if([](const Block& block) { return block.is_empty(); });
  reserved_ = 0;
  for (const Block& block : blocks_) reserved_ += block.buffer.bytes();
  budget_ = tensor_budget(limits_, read_memory(context_->vk(), context_->physical(), reserved_));
}

}  // namespace lullwork::vulkan
