// Random is a seeded generator (SplitMix64) whose sequence is the same with every compiler. Do not use it for secrets.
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
  // Returns a number in [0, 1).
  double uniform();
  double normal();

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  uint64_t state_;
};

// Returns a generator with a separate sequence for each combination of seed, index and name.
Random random_stream(uint64_t seed, uint64_t index, std::string_view name);

}  // namespace lullwork
