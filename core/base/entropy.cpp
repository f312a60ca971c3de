#include "core/base/entropy.h"

#include <random>

namespace lullwork {

uint64_t fresh_random_number() {
  std::random_device entropy;
  return (uint64_t{entropy()} << 32) | entropy();
}

}  // namespace lullwork
