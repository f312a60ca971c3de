#include "core/tensors/delta_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

#include "core/base/binary.h"

namespace lullwork {
namespace {

constexpr std::string_view magic = "LWDL";
constexpr uint32_t version = 1;
constexpr uint32_t bits_per_code = 2;
constexpr int64_t header_bytes = 20;
constexpr int64_t block_size = 512;
constexpr int64_t codebook_bytes = 8;
constexpr int fitting_passes = 8;
// A sum with a value this large is never subnormal, so a CPU that flushes subnormals reaches the same weights.
constexpr float least_magnitude = 0x1p-100F;
// Keeps a block's sums finite. A run whose weights move this far has diverged anyway.
constexpr float most_magnitude = 0x1p100F;

using Codebook = std::array<float, 4>;
using Block = std::span<const float>;

int64_t block_count(int64_t elements) { return (elements + block_size - 1) / block_size; }
int64_t code_bytes(int64_t elements) { return (elements + 3) / 4; }

float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t to_bf16(float value) {
  if (std::abs(value) < least_magnitude) return 0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

std::array<float, 3> boundaries(const Codebook& levels) {
  return {(levels[0] + levels[1]) / 2, (levels[1] + levels[2]) / 2, (levels[2] + levels[3]) / 2};
}

struct Tally {
  double sum = 0;
  double count = 0;
};

// Separate lanes let the compiler vectorise the sum without reordering it.
Tally tally_above(Block block, float boundary) {
  constexpr size_t lanes = 16;
  std::array<float, lanes> sums{};
  std::array<float, lanes> counts{};
  const auto add = [&](size_t lane, float value) {
    sums[lane] += value > boundary ? value : 0.0F;
    counts[lane] += value > boundary ? 1.0F : 0.0F;
  };
  size_t at = 0;
  for (; at + lanes <= block.size(); at += lanes) {
    for (size_t lane = 0; lane < lanes; ++lane) add(lane, block[at + lane]);
  }
  for (; at < block.size(); ++at) add(0, block[at]);
  Tally tally;
  for (size_t lane = 0; lane < lanes; ++lane) tally = {tally.sum + sums[lane], tally.count + counts[lane]};
  return tally;
}

// Lloyd's algorithm, started from the best four levels for a normal distribution.
Codebook fit_codebook(Block block) {
  const Tally all = tally_above(block, -INFINITY);
  const double mean = all.sum / all.count;
  double squares = 0;
  for (const float value : block) squares += (value - mean) * (value - mean);
  const double deviation = std::sqrt(squares / all.count);

  constexpr std::array normal_levels = {-1.510, -0.4528, 0.4528, 1.510};
  Codebook levels{};
  for (size_t code = 0; code < 4; ++code) levels[code] = static_cast<float>(mean + (deviation * normal_levels[code]));
  for (int pass = 0; pass < fitting_passes; ++pass) {
    const std::array<float, 3> limits = boundaries(levels);
    Tally from = all;
    for (size_t code = 0; code < 4; ++code) {
      const Tally beyond = code < 3 ? tally_above(block, limits[code]) : Tally{};
      const double members = from.count - beyond.count;
      if (members > 0) levels[code] = static_cast<float>((from.sum - beyond.sum) / members);
      from = beyond;
    }
    std::ranges::sort(levels);
  }
  return levels;
}

[[noreturn]] void fail_to_fit(const std::string& name) {
  fail("The delta's tensor {} does not fit the weights.", printable(name));
}

std::string header_for(size_t tensors) {
  std::string bytes(magic);
  append_number(bytes, version);
  append_number(bytes, bits_per_code);
  append_number(bytes, static_cast<uint32_t>(block_size));
  append_number(bytes, static_cast<uint32_t>(tensors));
  return bytes;
}

void append_tensor(std::string& bytes, const std::string& name, const Tensor& tensor) {
  if (!std::ranges::all_of(tensor.values, [](float value) { return std::abs(value) <= most_magnitude; })) {
    fail<NotFinite>("The change to {} is not finite: training has diverged.", name);
  }
  append_number(bytes, static_cast<uint16_t>(name.size()));
  bytes += name;
  append_number(bytes, static_cast<uint8_t>(tensor.shape.size()));
  for (const int64_t size : tensor.shape) append_number(bytes, static_cast<uint32_t>(size));

  const int64_t count = std::ssize(tensor.values);
  std::vector<uint8_t> codes(code_bytes(count));
  for (int64_t first = 0; first < count; first += block_size) {
    const Block block = Block(tensor.values).subspan(first, std::min(block_size, count - first));
    Codebook levels = fit_codebook(block);
    for (float& level : levels) {
      const uint16_t stored = to_bf16(level);
      append_number(bytes, stored);
      level = from_bf16(stored);
    }
    const std::array<float, 3> limits = boundaries(levels);
    for (size_t at = 0; at < block.size(); ++at) {
      const int code = int{block[at] > limits[0]} + int{block[at] > limits[1]} + int{block[at] > limits[2]};
      codes[(first + at) / 4] |= static_cast<uint8_t>(code << (2 * (at % 4)));
    }
  }
  bytes.append(codes.begin(), codes.end());
}

// Half a byte picks two levels, and so a byte is one addition of four lanes.
void add_levels(const Codebook& levels, std::string_view codes, float* values) {
  std::array<std::array<float, 2>, 16> pairs{};
  for (size_t half = 0; half < pairs.size(); ++half) pairs[half] = {levels[half & 3], levels[half >> 2]};
  for (const char code : codes) {
    const auto byte = static_cast<uint8_t>(code);
    std::array<float, 4> four{};
    std::memcpy(four.data(), pairs[byte & 15].data(), sizeof pairs[0]);
    std::memcpy(four.data() + 2, pairs[byte >> 4].data(), sizeof pairs[0]);
    for (const float level : four) *values++ += level;
  }
}

float largest_level(std::string_view codebooks, const std::string& name) {
  float largest = 0;
  for (size_t at = 0; at < codebooks.size(); at += 2) {
    const float magnitude = std::abs(from_bf16(number_at<uint16_t>(codebooks, at)));
    if (!std::isfinite(magnitude)) fail<NotFinite>("The delta has a value in {} that is not finite.", printable(name));
    if (magnitude != 0 && magnitude < least_magnitude) {
      fail("The delta has a value in {} below 2^-100 that is not zero.", printable(name));
    }
    largest = std::max(largest, magnitude);
  }
  return largest;
}

}  // namespace

int64_t coded_size(const Layout& layout) {
  int64_t size = header_bytes;
  for (const auto& [name, shape] : layout) {
    const int64_t count = element_count(shape);
    size += 3 + std::ssize(name) + (4 * std::ssize(shape)) + (block_count(count) * codebook_bytes) + code_bytes(count);
  }
  return size;
}

std::string encode_delta(const TensorSet& tensors) {
  std::string bytes = header_for(tensors.size());
  bytes.reserve(coded_size(layout_of(tensors)));
  for (const auto& [name, tensor] : tensors) append_tensor(bytes, name, tensor);
  return bytes;
}

std::string join_deltas(const std::vector<std::string>& parts) {
  std::string bytes = header_for(parts.size());
  for (const std::string& part : parts) bytes.append(part, header_bytes);
  return bytes;
}

CodedDelta::CodedDelta(std::string_view bytes) {
  BinaryReader reader(bytes, "delta");
  reader.expect_header(magic, version);
  if (reader.number<uint32_t>() != bits_per_code || reader.number<uint32_t>() != block_size) {
    fail("A delta must have {} bits a weight in blocks of {}.", bits_per_code, block_size);
  }
  for (auto left = reader.number<uint32_t>(); left > 0; --left) {
    const std::string name(reader.take(reader.number<uint16_t>()));
    if (!layout_.empty() && name <= layout_.rbegin()->first) {
      fail("The delta's tensor {} is repeated or out of order.", printable(name));
    }
    Shape shape(reader.number<uint8_t>());
    if (shape.size() > max_tensor_rank) fail("The delta's tensor {} has too many axes.", printable(name));
    for (int64_t& size : shape) size = reader.number<uint32_t>();
    const int64_t count = element_count(shape);
    const std::string_view codebooks = reader.take(block_count(count) * codebook_bytes);
    largest_magnitude_ = std::max(largest_magnitude_, largest_level(codebooks, name));
    tensors_[name] = {codebooks, reader.take(code_bytes(count))};
    layout_[name] = std::move(shape);
  }
  reader.expect_end();
}

void CodedDelta::add_to(TensorSet& target, float scale) const {
  for (const auto& [name, shape] : layout_) {
    if (!target.contains(name)) fail_to_fit(name);
    add_tensor_to(name, target.at(name), scale);
  }
}

void CodedDelta::add_tensor_to(const std::string& name, Tensor& target, float scale) const {
  if (target.shape != layout_.at(name)) fail_to_fit(name);
  tensors_.at(name).add_to(target.values, scale);
}

void CodedDelta::Coded::add_to(std::vector<float>& values, float scale) const {
  for (size_t first = 0; first < values.size(); first += block_size) {
    const std::string_view stored = codebooks.substr(first / block_size * codebook_bytes, codebook_bytes);
    Codebook levels{};
    for (size_t code = 0; code < 4; ++code) levels[code] = scale * from_bf16(number_at<uint16_t>(stored, 2 * code));
    const size_t end = std::min<size_t>(first + block_size, values.size());
    const size_t whole_bytes = (end - first) / 4;
    add_levels(levels, codes.substr(first / 4, whole_bytes), &values[first]);
    for (size_t at = first + (4 * whole_bytes); at < end; ++at)
      values[at] += levels[(static_cast<uint8_t>(codes[at / 4]) >> (2 * (at % 4))) & 3];
  }
}

std::vector<float> CodedDelta::values_of(const std::string& name) const {
  std::vector<float> values(element_count(layout_.at(name)));
  tensors_.at(name).add_to(values, 1);
  return values;
}

TensorSet CodedDelta::decoded() const {
  TensorSet tensors = zeros(layout_);
  add_to(tensors);
  return tensors;
}

}  // namespace lullwork
