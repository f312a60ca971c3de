#include "core/base/random.h"

#include <cmath>
#include <numbers>

namespace lullwork {

uint64_t Random::next() {
  state_ += 0x9E3779B97F4A7C15ULL;
  uint64_t mixed = (state_ ^ (state_ >> 30)) * 0xBF58476D1CE4E5B9ULL;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBULL;
  return mixed ^ (mixed >> 31);
}

double Random::uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Random random_stream(uint64_t seed, uint64_t index, std::string_view name) {
  uint64_t state = Random(seed).next() + index;
  for (const unsigned char letter : name) state = Random(state).next() + letter;
  return Random(Random(state).next());
}

}  // namespace lullwork
