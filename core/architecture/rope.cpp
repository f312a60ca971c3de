#include "core/architecture/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lullwork {
namespace {

double unscaled_frequency(const ModelShape& shape, int64_t pair) {
  return std::pow(shape.rope_base, -2 * static_cast<double>(pair) / static_cast<double>(shape.rotated_width()));
}

// Returns 1 for a pair that turns often within the original positions, and so keeps its frequency. It returns 0 for a
// pair that hardly turns, whose frequency is divided by the whole factor, and rises linearly between the two.
double llama3_unscaled_fraction(const RopeScaling& scaling, double frequency) {
  const double turns = frequency * static_cast<double>(scaling.original_positions) / (2 * std::numbers::pi);
  const double band = std::max(1e-9, scaling.high_frequency_factor - scaling.low_frequency_factor);
  return std::clamp((turns - scaling.low_frequency_factor) / band, 0.0, 1.0);
}

// YaRN (arXiv 2309.00071) does the same, but its ramp is linear in the pair's number, and ends at whole pairs.
double yarn_unscaled_fraction(const ModelShape& shape, const RopeScaling& scaling, int64_t pair) {
  const auto width = static_cast<double>(shape.rotated_width());
  const auto pair_that_turns = [&](double turns) {
    const double wavelength = static_cast<double>(scaling.original_positions) / turns;
    return width * std::log(wavelength / (2 * std::numbers::pi)) / std::max(1e-9, 2 * std::log(shape.rope_base));
  };
  const double first = std::max(0.0, std::floor(pair_that_turns(scaling.high_frequency_factor)));
  const double last = std::min(width - 1, std::ceil(pair_that_turns(scaling.low_frequency_factor)));
  return 1 - std::clamp((static_cast<double>(pair) - first) / (last == first ? 0.001 : last - first), 0.0, 1.0);
}

}  // namespace

double rope_frequency(const ModelShape& shape, int64_t pair) {
  return unscaled_frequency(shape, pair) / rope_frequency_divisor(shape, pair);
}

double rope_frequency_divisor(const ModelShape& shape, int64_t pair) {
  if (!shape.rope_scaling) return 1;
  const RopeScaling& scaling = *shape.rope_scaling;
  if (scaling.kind == RopeKind::linear) return scaling.factor;
  if (scaling.kind == RopeKind::longrope)
    return (shape.context > scaling.original_positions ? scaling.long_divisors : scaling.short_divisors).at(pair);
  const double fraction = scaling.kind == RopeKind::yarn
                              ? yarn_unscaled_fraction(shape, scaling, pair)
                              : llama3_unscaled_fraction(scaling, unscaled_frequency(shape, pair));
  return 1 / (fraction + ((1 - fraction) / scaling.factor));
}

double usual_yarn_attention_factor(double factor, double strength) {
  return 1 + (0.1 * strength * std::log(std::max(1.0, factor)));
}

}  // namespace lullwork
