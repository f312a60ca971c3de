#include "core/engine/reference/host_tensor.h"

#include <algorithm>
#include <cstring>

#include "core/tensors/files/stored_tensor.h"

namespace lullwork::reference {
namespace {

struct HostStorage : DeviceStorage {
  std::vector<float> numbers;
  std::vector<int32_t> integers;
};

bool is_narrow(const DeviceTensor& tensor) {
  return tensor.type() == ElementType::f16 || tensor.type() == ElementType::bf16;
}

NumberType narrow_type(const DeviceTensor& tensor) {
  return tensor.type() == ElementType::f16 ? NumberType::f16 : NumberType::bf16;
}

std::string narrow_bytes(const DeviceTensor& tensor) {
  const std::span<const float> values = numbers(tensor);
  return encode_values({values.begin(), values.end()}, narrow_type(tensor));
}

void* wide_bytes(const DeviceTensor& tensor) {
  if (tensor.type() == ElementType::i32) return integers(tensor).data();
  return numbers(tensor).data();
}

}  // namespace

DeviceTensor allocate(const Shape& shape, ElementType type) {
  const auto storage = std::make_shared<HostStorage>();
  DeviceTensor tensor(storage, shape, type);
  if (type == ElementType::i32 || type == ElementType::u8) {
    storage->integers.resize(tensor.count());
  } else {
    storage->numbers.resize(tensor.count());
  }
  return tensor;
}

void upload(const DeviceTensor& target, std::string_view bytes) {
  if (target.type() == ElementType::u8) {
    std::ranges::transform(bytes, integers(target).begin(), [](char byte) { return static_cast<uint8_t>(byte); });
  } else if (is_narrow(target)) {
    const Tensor wide = StoredTensor{narrow_type(target), {target.count()}, bytes}.decoded();
    std::ranges::copy(wide.values, numbers(target).begin());
  } else {
    std::memcpy(wide_bytes(target), bytes.data(), bytes.size());
  }
}

void download(void* target, const DeviceTensor& source) {
  if (source.type() == ElementType::u8) {
    std::ranges::transform(integers(source), static_cast<char*>(target),
                           [](int32_t byte) { return static_cast<char>(byte); });
  } else if (is_narrow(source)) {
    std::ranges::copy(narrow_bytes(source), static_cast<char*>(target));
  } else {
    std::memcpy(target, wide_bytes(source), source.bytes());
  }
}

std::span<float> numbers(const DeviceTensor& tensor) {
  if (!tensor.defined()) return {};
  return std::span(tensor.storage<HostStorage>().numbers).subspan(tensor.offset(), tensor.count());
}

std::span<int32_t> integers(const DeviceTensor& tensor) {
  if (!tensor.defined()) return {};
  return std::span(tensor.storage<HostStorage>().integers).subspan(tensor.offset(), tensor.count());
}

std::span<float> row_of(const DeviceTensor& tensor, int64_t row) {
  return numbers(tensor).subspan(row * tensor.size(-1), tensor.size(-1));
}

void round_to_type(const DeviceTensor& tensor) {
  if (tensor.defined() && is_narrow(tensor)) upload(tensor, narrow_bytes(tensor));
}

}  // namespace lullwork::reference
