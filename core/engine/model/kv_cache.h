// Holds the keys and values of tokens that have passed through the decoder, in memory that is allocated once.
#pragma once

#include "core/architecture/model_shape.h"
#include "core/engine/backend/backend.h"

namespace lullwork {

// A slot has room for one token. Whoever generates text decides which token goes where.
struct KvCache {
  struct Layer {
    DeviceTensor keys;  // (slots, key-value heads, D)
    DeviceTensor values;
  };

  KvCache(Backend& backend, const ModelShape& shape, int64_t slot_count, ElementType type)
      : window(shape.window.tokens) {
    const Shape sizes = {slot_count, shape.key_value_heads(), shape.head_width()};
    for (int64_t i = 0; i < shape.layers; ++i)
      layers.push_back({backend.allocate(sizes, type), backend.allocate(sizes, type)});
  }

  std::vector<Layer> layers;
  // This is the length of the model's sliding window, or zero.
  int64_t window;
};

// Says how the N tokens of one pass use a cache.
struct CacheAccess {
  const KvCache* cache = nullptr;
  // This (N) i32 names the slot to which each token's keys and values are written.
  DeviceTensor written_slots;
  // CachedAttention explains these two. Without spans the tokens are whole prompts, which attend only to themselves.
  DeviceTensor spans;
  int64_t longest = 0;
  // These are the spans cut to the sliding window, if the model has one.
  DeviceTensor windowed_spans;
};

}  // namespace lullwork
