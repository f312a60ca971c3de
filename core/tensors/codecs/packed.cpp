#include "core/tensors/codecs/packed.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/binary.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/tensor_header.h"
#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

constexpr std::string_view packed_magic = "LWPK";
constexpr uint32_t packed_version = 1;
constexpr int64_t packed_header_bytes = 16;
constexpr int64_t packed_block_size = 64;
constexpr float max_int8_code = 127;
// A gradient's norm is taken in fp32, so the sum of its squares must fit in fp32.
constexpr float max_packed_magnitude = 1e12F;

int64_t blocks_for(int64_t count) { return (count + packed_block_size - 1) / packed_block_size; }

// Returns how many fp32 numbers open a tensor's bytes. They are its values at 32 bits, and its blocks' scales at 8
// bits.
int64_t floats_in(int64_t count, int64_t bits) { return bits == 32 ? count : blocks_for(count); }

int64_t body_bytes(int64_t count, int64_t bits) { return (4 * floats_in(count, bits)) + (bits == 32 ? 0 : count); }

bool is_in_range(float value) { return std::abs(value) <= max_packed_magnitude; }

void append_quantised(std::string& bytes, std::span<const float> values) {
  std::string codes(values.size(), '\0');
  for (size_t first = 0; first < values.size(); first += packed_block_size) {
    const std::span<const float> part =
        values.subspan(first, std::min<size_t>(packed_block_size, values.size() - first));
    float peak = 0;
    for (const float value : part) peak = std::max(peak, std::abs(value));
    append_number(bytes, peak);
    for (size_t i = 0; peak > 0 && i < part.size(); ++i)
      codes[first + i] = static_cast<char>(std::lrint(part[i] / peak * max_int8_code));
  }
  bytes += codes;
}

}  // namespace

int64_t packed_size(const Layout& layout, int64_t bits) {
  int64_t bytes = packed_header_bytes;
  for (const auto& [name, shape] : layout)
    bytes += tensor_header_bytes(name, shape) + body_bytes(element_count(shape), bits);
  return bytes;
}

std::string pack(const Layout& layout, const TensorMaker& make, int64_t bits) {
  std::string bytes(packed_magic);
  bytes.reserve(packed_size(layout, bits));
  for (const int64_t number : {int64_t{packed_version}, bits, std::ssize(layout)})
    append_number(bytes, static_cast<uint32_t>(number));
  for (const auto& [name, shape] : layout) {
    const Tensor tensor = make(name);
    if (!std::ranges::all_of(tensor.values, is_in_range))
      fail<NotFinite>("The tensor {} is not finite, or far too large: training has diverged.", name);
    append_tensor_header(bytes, name, shape);
    if (bits == 32) {
      bytes += bytes_of(tensor);
    } else {
      append_quantised(bytes, tensor.values);
    }
  }
  return bytes;
}

PackedTensors::PackedTensors(std::string_view bytes) {
  BinaryReader reader(bytes, "packed tensors");
  reader.expect_header(packed_magic, packed_version);
  bits_ = reader.number<uint32_t>();
  if (!is_valid_packed_bits(bits_)) fail("Packed tensors have 8 or 32 bits, and these have {}.", bits_);
  for (auto left = reader.number<uint32_t>(); left > 0; --left) {
    const auto& [name, shape] = read_tensor_header(reader, layout_, "packed");
    const int64_t count = element_count(shape);
    const std::string_view body = bodies_[name] = reader.take(body_bytes(count, bits_));
    for (int64_t i = 0; i < floats_in(count, bits_); ++i) {
      if (!is_in_range(number_at<float>(body, 4 * i)))
        fail<NotFinite>("The packed tensor {} is not finite, or far too large.", printable(name));
    }
  }
  reader.expect_end();
}

Tensor PackedTensors::tensor(const std::string& name) const {
  const std::string_view body = bodies_.at(name);
  const int64_t count = element_count(layout_.at(name));
  Tensor tensor{layout_.at(name), std::vector<float>(count)};
  if (bits_ == 32) {
    std::memcpy(tensor.values.data(), body.data(), body.size());
    return tensor;
  }
  const std::string_view codes = body.substr(4 * blocks_for(count));
  for (int64_t i = 0; i < count; ++i)
    tensor.values[i] = number_at<float>(body, 4 * (i / packed_block_size)) *
                       (static_cast<float>(static_cast<int8_t>(codes[i])) / max_int8_code);
  return tensor;
}

}  // namespace lullwork
