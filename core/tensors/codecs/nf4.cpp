#include "core/tensors/codecs/nf4.h"

#include <algorithm>
#include <cmath>

#include "core/base/binary.h"

namespace lullwork {
namespace {

using Block = std::array<float, nf4_block>;

struct Fit {
  float scale = 0;
  std::array<int32_t, nf4_block> codes{};
  float error = INFINITY;
  // The scale that suits these codes best.
  float better_scale = 0;
};

float nearest_bf16(float value) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x8000U) & 0xFFFF0000U);
}

Fit fit_with(const Block& block, float scale) {
  Fit fit{.scale = nearest_bf16(scale), .error = 0};
  const float inverse = fit.scale == 0 ? 0 : 1 / fit.scale;
  // Counting the midpoints below each value has no branch, so it vectorises.
  for (size_t level = 1; level < nf4_levels.size(); ++level) {
    const float midpoint = (nf4_levels[level - 1] + nf4_levels[level]) / 2;
    for (size_t at = 0; at < block.size(); ++at) fit.codes[at] += block[at] * inverse > midpoint ? 1 : 0;
  }
  float along = 0;
  float squares = 0;
  for (size_t at = 0; at < block.size(); ++at) {
    const float level = nf4_levels[fit.codes[at]];
    const float miss = block[at] - (level * fit.scale);
    fit.error += miss * miss;
    along += block[at] * level;
    squares += level * level;
  }
  fit.better_scale = squares > 0 ? along / squares : 0;
  return fit;
}

// The levels are not symmetric, so the scale's sign is worth trying too.
Fit best_fit(const Block& block) {
  const float largest = *std::ranges::max_element(block, {}, [](float value) { return std::abs(value); });
  Fit best = fit_with(block, largest);
  for (const float share : {-1.0F, 0.9F, -0.9F, 1.12F, -1.12F}) {
    const Fit other = fit_with(block, share * largest);
    if (other.error < best.error) best = other;
  }
  const Fit refined = fit_with(block, best.better_scale);
  return refined.error < best.error ? refined : best;
}

}  // namespace

std::string encode_nf4(const std::vector<float>& values) {
  std::string scales;
  std::string codes;
  for (int64_t first = 0; first < std::ssize(values); first += nf4_block) {
    Block block{};
    std::copy_n(values.begin() + first, std::min(nf4_block, std::ssize(values) - first), block.begin());
    const Fit fit = best_fit(block);
    append_number(scales, static_cast<uint16_t>(std::bit_cast<uint32_t>(fit.scale) >> 16));
    for (size_t at = 0; at < block.size(); at += 2)
      codes += static_cast<char>(fit.codes[at] | (fit.codes[at + 1] << 4));
  }
  return scales + codes;
}

std::vector<float> decode_nf4(std::string_view bytes, int64_t count) {
  const std::string_view codes = bytes.substr(2 * nf4_blocks(count));
  std::vector<float> values(count);
  for (int64_t at = 0; at < count; ++at) {
    const auto scale = std::bit_cast<float>(uint32_t{number_at<uint16_t>(bytes, 2 * (at / nf4_block))} << 16);
    values[at] = scale * nf4_levels[(static_cast<uint8_t>(codes[at / 2]) >> (4 * (at % 2))) & 15];
  }
  return values;
}

}  // namespace lullwork
