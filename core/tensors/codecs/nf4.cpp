#include "core/tensors/codecs/nf4.h"

#include <algorithm>
#include <cmath>

#include "core/base/binary.h"

namespace lullwork {
namespace {

using Nf4Block = std::array<float, nf4_block>;

struct Nf4Fit {
  float scale = 0;
  std::array<int32_t, nf4_block> codes{};
  float error = INFINITY;
  // This is the least-squares scale for these codes.
  float better_scale = 0;
};

float nearest_bf16(float value) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x8000U) & 0xFFFF0000U);
}

Nf4Fit fit_with(const Nf4Block& block, float scale) {
  Nf4Fit fit{.scale = nearest_bf16(scale), .error = 0};
  const float inverse = fit.scale == 0 ? 0 : 1 / fit.scale;
  // Counting the midpoints below each value has no branch, so it vectorises.
  for (size_t level = 1; level < nf4_levels.size(); ++level) {
    const float midpoint = (nf4_levels[level - 1] + nf4_levels[level]) / 2;
    for (size_t i = 0; i < block.size(); ++i) fit.codes[i] += block[i] * inverse > midpoint ? 1 : 0;
  }
  float dot_product = 0;
  float squares = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    const float level = nf4_levels[fit.codes[i]];
    const float difference = block[i] - (level * fit.scale);
    fit.error += difference * difference;
    dot_product += block[i] * level;
    squares += level * level;
  }
  fit.better_scale = squares > 0 ? dot_product / squares : 0;
  return fit;
}

// The levels are not symmetric, so the scale's sign is worth trying too.
Nf4Fit best_fit(const Nf4Block& block) {
  const float largest = *std::ranges::max_element(block, {}, [](float value) { return std::abs(value); });
  Nf4Fit best = fit_with(block, largest);
  for (const float factor : {-1.0F, 0.9F, -0.9F, 1.12F, -1.12F}) {
    const Nf4Fit other = fit_with(block, factor * largest);
    if (other.error < best.error) best = other;
  }
  const Nf4Fit refined = fit_with(block, best.better_scale);
  return refined.error < best.error ? refined : best;
}

}  // namespace

std::string encode_nf4(const std::vector<float>& values) {
  std::string scales;
  std::string codes;
  for (int64_t first = 0; first < std::ssize(values); first += nf4_block) {
    Nf4Block block{};
    std::copy_n(values.begin() + first, std::min(nf4_block, std::ssize(values) - first), block.begin());
    const Nf4Fit fit = best_fit(block);
    append_number(scales, static_cast<uint16_t>(std::bit_cast<uint32_t>(fit.scale) >> 16));
    for (size_t i = 0; i < block.size(); i += 2) codes += static_cast<char>(fit.codes[i] | (fit.codes[i + 1] << 4));
  }
  return scales + codes;
}

std::vector<float> decode_nf4(std::string_view bytes, int64_t count) {
  const std::string_view codes = bytes.substr(2 * nf4_blocks(count));
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) {
    const auto scale = std::bit_cast<float>(uint32_t{number_at<uint16_t>(bytes, 2 * (i / nf4_block))} << 16);
    values[i] = scale * nf4_levels[(static_cast<uint8_t>(codes[i / 2]) >> (4 * (i % 2))) & 15];
  }
  return values;
}

}  // namespace lullwork
