#include "core/tensors/files/stored_tensor.h"

#include <array>
#include <cmath>

#include "core/base/binary.h"
#include "core/tensors/codecs/nf4.h"

namespace lullwork {
namespace {

// Multiplying by this factor moves an exponent from binary16's bias to binary32's, subnormals included.
constexpr float f16_bias_factor = 0x1p112F;

float from_f16(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t rest = (bits & 0x7FFFU) << 13;
  if ((bits & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | 0x7F800000U | rest);
  return std::bit_cast<float>(sign | rest) * f16_bias_factor;
}

uint16_t to_bf16(float value) {
  if (std::isnan(value)) return 0x7FC0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

uint16_t to_f16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000U;
  const float size = std::abs(value);
  if (std::isnan(value)) return 0x7E00;
  if (size >= 65520.0F) return static_cast<uint16_t>(sign | 0x7C00U);
  if (size < 0x1p-14F) return static_cast<uint16_t>(sign | static_cast<uint32_t>(std::lrint(size * 0x1p24F)));
  const auto bits = std::bit_cast<uint32_t>(size / f16_bias_factor);
  return static_cast<uint16_t>(sign | ((bits + 0xFFF + ((bits >> 13) & 1)) >> 13));
}

}  // namespace

std::string_view name_of(NumberType type) {
  constexpr std::array<std::string_view, 4> names = {"F32", "F16", "BF16", "NF4"};
  return names.at(static_cast<size_t>(type));
}

int64_t stored_bytes(NumberType type, const Shape& shape) {
  const int64_t count = element_count(shape);
  if (type == NumberType::nf4) return nf4_bytes(count);
  return count * (type == NumberType::f32 ? 4 : 2);
}

Tensor StoredTensor::decoded() const {
  const int64_t count = element_count(shape);
  if (type == NumberType::nf4) return {shape, decode_nf4(bytes, count)};
  Tensor tensor{shape, std::vector<float>(count)};
  if (type == NumberType::f32) {
    std::memcpy(tensor.values.data(), bytes.data(), bytes.size());
    return tensor;
  }
  for (int64_t i = 0; i < count; ++i) {
    const auto bits = number_at<uint16_t>(bytes, 2 * i);
    tensor.values[i] = type == NumberType::bf16 ? from_bf16(bits) : from_f16(bits);
  }
  return tensor;
}

Layout layout_of(const StoredTensors& tensors) {
  Layout layout;
  for (const auto& [name, tensor] : tensors) layout[name] = tensor.shape;
  return layout;
}

std::string encode_values(const std::vector<float>& values, NumberType type) {
  if (type == NumberType::nf4) return encode_nf4(values);
  if (type == NumberType::f32) return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
  std::string bytes(2 * values.size(), '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    const uint16_t bits = type == NumberType::bf16 ? to_bf16(values[i]) : to_f16(values[i]);
    std::memcpy(&bytes[2 * i], &bits, sizeof bits);
  }
  return bytes;
}

}  // namespace lullwork
