#include "core/engine/vulkan/driver/memory_pool.h"

#include <algorithm>

#include "core/engine/backend/backend.h"

namespace lullwork::vulkan {
namespace {

// No driver needs a larger alignment for the start of a storage buffer.
constexpr int64_t alignment = 256;
constexpr int64_t least_block_bytes = 4 << 20;
constexpr int64_t most_block_bytes = 256 << 20;

int64_t aligned(int64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

}  // namespace

struct MemoryPool::Storage : DeviceStorage {
  Storage(std::shared_ptr<MemoryPool> owner, Block& in, int64_t first_byte, int64_t length)
      : pool(std::move(owner)), block(in), first(first_byte), bytes(length) {}
  ~Storage() override { pool->give_back(block, first, bytes); }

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
  if (const int64_t most = context_->physical().limits.maxStorageBufferRange; bytes > most) {
    fail("This model needs a tensor of {}, and the Vulkan driver of the {} allows at most {}.", as_size(bytes),
         context_->physical().card.name, as_size(most));
  }
  // The allocator uses best fit: it takes the smallest free range that is large enough, which keeps the large ones
  // whole.
  Block* best = nullptr;
  std::pair<int64_t, int64_t> gap{0, INT64_MAX};
  for (Block& block : blocks_) {
    for (const auto& [first, length] : block.gaps) {
      if (length < bytes || length >= gap.second) continue;
      best = &block;
      gap = {first, length};
    }
  }
  if (best == nullptr) {
    best = &add_block(bytes);
    gap = {0, best->buffer.bytes()};
  }
  best->gaps.erase(gap.first);
  if (gap.second > bytes) best->gaps[gap.first + bytes] = gap.second - bytes;
  in_use_ += bytes;
  return {std::make_shared<Storage>(shared_from_this(), *best, gap.first, bytes), shape, type};
}

MemoryPool::Block& MemoryPool::add_block(int64_t least_bytes) {
  const int64_t room = (budget_ - pooled_) / alignment * alignment;
  if (least_bytes > room) fail<OutOfDeviceMemory>("It may use {} at this moment.", as_size(budget_));
  // Blocks grow with the pool, so that a small model takes little and a large one needs few.
  const int64_t usual = std::clamp(aligned(pooled_ / 2), least_block_bytes, most_block_bytes);
  const int64_t bytes = std::clamp(usual, least_bytes, room);
  blocks_.push_back({Buffer(*context_, bytes, Buffer::Use::tensors), {{0, bytes}}});
  pooled_ += bytes;
  peak_ = std::max(peak_, pooled_);
  return blocks_.back();
}

void MemoryPool::give_back(Block& block, int64_t first, int64_t bytes) {
  in_use_ -= bytes;
  const auto gap = block.gaps.emplace(first, bytes).first;
  const auto join_with_next = [&](std::map<int64_t, int64_t>::iterator earlier) {
    const auto next = std::next(earlier);
    if (next == block.gaps.end() || earlier->first + earlier->second != next->first) return;
    earlier->second += next->second;
    block.gaps.erase(next);
  };
  join_with_next(gap);
  if (gap != block.gaps.begin()) join_with_next(std::prev(gap));
}

bool MemoryPool::has_empty_buffers() const { return std::ranges::any_of(blocks_, &Block::is_empty); }

void MemoryPool::renew_budget() {
  blocks_.remove_if([](const Block& block) { return block.is_empty(); });
  pooled_ = 0;
  for (const Block& block : blocks_) pooled_ += block.buffer.bytes();
  budget_ = tensor_budget(limits_, read_memory(context_->vk(), context_->physical(), pooled_));
}

}  // namespace lullwork::vulkan
