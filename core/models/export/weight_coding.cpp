#include "core/models/export/weight_coding.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/error.h"

namespace lullwork {
namespace {

using Block = std::span<const float>;

constexpr float largest_fp16 = 65504;

// Appends the scale, and returns it as a reader will see it.
float append_scale(std::string& bytes, float scale) {
  const std::string stored = encode_values({scale}, NumberType::f16);
  bytes += stored;
  return StoredTensor{NumberType::f16, {1}, stored}.decoded().values[0];
}

float level_of(float value, float scale, float lowest, float highest) {
  return scale == 0 ? 0 : std::clamp(std::nearbyint(value / scale), lowest, highest);
}

float peak_of(Block block) {
  return std::ranges::max(block, {}, [](float value) { return std::abs(value); });
}

void append_q8(std::string& bytes, Block block) {
  const float scale = append_scale(bytes, std::abs(peak_of(block)) / 127);
  for (const float value : block) bytes += static_cast<char>(static_cast<int8_t>(level_of(value, scale, -127, 127)));
}

// The levels run from -8 to 7. Several are tried for the peak, each with its least-squares scale. An error counts in
// proportion to its weight's size, because the largest weights matter most to a model.
float best_q4_scale(Block block) {
  const float peak = peak_of(block);
  float best_scale = 0;
  double best_fit = 0;
  for (int step = -4; step <= 4; ++step) {
    const float trial = -peak / (8 + (0.25F * static_cast<float>(step)));
    double along = 0;
    double squares = 0;
    for (const float value : block) {
      const double level = level_of(value, trial, -8, 7);
      along += std::abs(value) * level * value;
      squares += std::abs(value) * level * level;
    }
    if (squares == 0 || along * along / squares <= best_fit) continue;
    best_fit = along * along / squares;
    best_scale = static_cast<float>(along / squares);
  }
  return best_scale;
}

// The low halves of the bytes hold the block's first 16 values, and the high halves the others.
void append_q4(std::string& bytes, Block block) {
  const float scale = append_scale(bytes, best_q4_scale(block));
  const auto code = [&](size_t i) { return static_cast<int>(level_of(block[i], scale, -8, 7)) + 8; };
  for (size_t i = 0; i < block.size() / 2; ++i)
    bytes += static_cast<char>(code(i) | (code(i + (block.size() / 2)) << 4));
}

}  // namespace

void require_unquantised(WeightType type) {
  if (is_quantised(type))
    fail<UsageError>("Only GGUF has quantised weights. Add --format gguf, or choose f32, bf16 or f16.");
}

NumberType number_type_of(WeightType type) {
  require_unquantised(type);
  if (type == WeightType::f32) return NumberType::f32;
  return type == WeightType::bf16 ? NumberType::bf16 : NumberType::f16;
}

int64_t coded_bytes(WeightType type, const Shape& shape) {
  if (!is_quantised(type)) return stored_bytes(number_type_of(type), shape);
  return element_count(shape) / quantised_block *
         (2 + (type == WeightType::q8_0 ? quantised_block : quantised_block / 2));
}

std::string coded_values(const std::vector<float>& values, WeightType type) {
  const bool has_fp16_range = type != WeightType::f32 && type != WeightType::bf16;
  if (has_fp16_range && !std::ranges::all_of(values, [](float value) { return std::abs(value) <= largest_fp16; }))
    fail("The model has a weight beyond {}, which this type cannot hold. Export it with --dtype bf16.", largest_fp16);
  if (!is_quantised(type)) return encode_values(values, number_type_of(type));
  std::string bytes;
  bytes.reserve(coded_bytes(type, {std::ssize(values)}));
  for (Block rest = values; !rest.empty(); rest = rest.subspan(quantised_block))
    (type == WeightType::q8_0 ? append_q8 : append_q4)(bytes, rest.first(quantised_block));
  return bytes;
}

}  // namespace lullwork
