#include "core/tensors/codecs/packed.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/binary.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/tensor_header.h"

namespace lullwork {
namespace {

constexpr std::string_view magic = "LWPK";
constexpr uint32_t version = 1;
constexpr int64_t header_bytes = 16;
constexpr int64_t block = 64;
constexpr float top_code = 127;
// A gradient's norm is taken in fp32, so the sum of its squares must fit that.
constexpr float most_magnitude = 1e12F;

int64_t blocks_for(int64_t count) { return (count + block - 1) / block; }

// The numbers in fp32 that open a tensor's bytes: all of them, or the scales.
int64_t floats_in(int64_t count, int64_t bits) { return bits == 32 ? count : blocks_for(count); }

int64_t body_bytes(int64_t count, int64_t bits) { return (4 * floats_in(count, bits)) + (bits == 32 ? 0 : count); }

bool is_sane(float value) { return std::abs(value) <= most_magnitude; }

void append_coded(std::string& bytes, std::span<const float> values) {
  std::string codes(values.size(), '\0');
  for (size_t first = 0; first < values.size(); first += block) {
    const std::span<const float> part = values.subspan(first, std::min<size_t>(block, values.size() - first));
    float peak = 0;
    for (const float value : part) peak = std::max(peak, std::abs(value));
    append_number(bytes, peak);
    for (size_t at = 0; peak > 0 && at < part.size(); ++at)
      codes[first + at] = static_cast<char>(std::lrint(part[at] / peak * top_code));
  }
  bytes += codes;
}

}  // namespace

int64_t packed_size(const Layout& layout, int64_t bits) {
  int64_t bytes = header_bytes;
  for (const auto& [name, shape] : layout)
    bytes += tensor_header_bytes(name, shape) + body_bytes(element_count(shape), bits);
  return bytes;
}

std::string pack(const Layout& layout, const TensorMaker& make, int64_t bits) {
  std::string bytes(magic);
  bytes.reserve(packed_size(layout, bits));
  for (const int64_t number : {int64_t{version}, bits, std::ssize(layout)})
    append_number(bytes, static_cast<uint32_t>(number));
  for (const auto& [name, shape] : layout) {
    const Tensor tensor = make(name);
    if (!std::ranges::all_of(tensor.values, is_sane))
      fail<NotFinite>("The tensor {} is not finite, or far too large: training has diverged.", name);
    append_tensor_header(bytes, name, shape);
    if (bits == 32) {
      bytes += bytes_of(tensor);
    } else {
      append_coded(bytes, tensor.values);
    }
  }
  return bytes;
}

PackedTensors::PackedTensors(std::string_view bytes) {
  BinaryReader reader(bytes, "packed tensors");
  reader.expect_header(magic, version);
  bits_ = reader.number<uint32_t>();
  if (!is_packing(bits_)) fail("Packed tensors have 8 or 32 bits, and these have {}.", bits_);
  for (auto left = reader.number<uint32_t>(); left > 0; --left) {
    const auto& [name, shape] = read_tensor_header(reader, layout_, "packed");
    const int64_t count = element_count(shape);
    const std::string_view body = bodies_[name] = reader.take(body_bytes(count, bits_));
    for (int64_t at = 0; at < floats_in(count, bits_); ++at) {
      if (!is_sane(number_at<float>(body, 4 * at)))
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
  for (int64_t at = 0; at < count; ++at)
    tensor.values[at] =
        number_at<float>(body, 4 * (at / block)) * (static_cast<float>(static_cast<int8_t>(codes[at])) / top_code);
  return tensor;
}

}  // namespace lullwork
