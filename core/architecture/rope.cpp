#include "core/architecture/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lullwork {
namespace {

double unscaled_frequency(const ModelShape& shape, int64_t pair) {
  return std::pow(shape.rope_base, -2 * static_cast<double>(pair) / static_cast<double>(shape.head_width()));
}

// Returns 1 for a pair that turns often within the original positions, and so keeps its frequency. It returns 0 for a
// pair that hardly turns, whose frequency is divided by the whole factor, and rises linearly between the two.
double unscaled_fraction(const RopeScaling& scaling, double frequency) {
  const double turns = frequency * static_cast<double>(scaling.original_positions) / (2 * std::numbers::pi);
  const double band = std::max(1e-9, scaling.high_frequency_factor - scaling.low_frequency_factor);
  return std::clamp((turns - scaling.low_frequency_factor) / band, 0.0, 1.0);
}

}  // namespace

double rope_frequency(const ModelShape& shape, int64_t pair) {
  const double frequency = unscaled_frequency(shape, pair);
  if (!shape.rope_scaling) return frequency;
  const RopeScaling& scaling = *shape.rope_scaling;
  return std::lerp(frequency / scaling.factor, frequency, unscaled_fraction(scaling, frequency));
}

double rope_frequency_divisor(const ModelShape& shape, int64_t pair) {
  if (!shape.rope_scaling) return 1;
  const RopeScaling& scaling = *shape.rope_scaling;
  const double fraction = unscaled_fraction(scaling, unscaled_frequency(shape, pair));
  return 1 / (fraction + ((1 - fraction) / scaling.factor));
}

}  // namespace lullwork
