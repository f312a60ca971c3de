// A seeded generator (SplitMix64) whose sequence is the same with every compiler. Not for secrets.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace lullwork {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next();
  uint64_t below(uint64_t bound) { return next() % bound; }
  // In [0, 1).
  double uniform();
  double normal();

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t state_;
};

// A sequence of its own for each seed, index and name.
Random stream_for(uint64_t seed, uint64_t index, std::string_view name);

}  // namespace lullwork
