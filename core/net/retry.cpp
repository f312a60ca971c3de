#include "core/net/retry.h"

#include <algorithm>
#include <cmath>

#include "core/base/entropy.h"
#include "core/base/random.h"

namespace lullwork {

double backoff_seconds(int failures, double jitter) {
  const double longest = std::min(60.0, std::ldexp(0.25, std::min(failures, 16)));
  return longest * (1 + jitter) / 2;
}

double backoff_seconds(int failures) { return backoff_seconds(failures, Random(fresh_random_number()).uniform()); }

}  // namespace lullwork
