#include "core/engine/backend/transfers.h"

#include <algorithm>

namespace lullwork {
namespace {

constexpr int64_t piece_elements = 4 << 20;

template <class Number>
std::string_view bytes_in(std::span<const Number> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

}  // namespace

ElementType element_type_of(NumberType type) {
  if (type == NumberType::f32) return ElementType::f32;
  return type == NumberType::f16 ? ElementType::f16 : ElementType::bf16;
}

DeviceTensor zeros_on(Backend& backend, const Shape& shape, ElementType type) {
  DeviceTensor tensor = backend.allocate(shape, type);
  backend.fill_zero(tensor);
  return tensor;
}

void copy(Backend& backend, const DeviceTensor& target, const DeviceTensor& source) {
  backend.combine(target, source, 1, {}, 0);
}

DeviceTensor converted(Backend& backend, const DeviceTensor& source, ElementType type) {
  if (source.type() == type) return source;
  DeviceTensor target = backend.allocate(source.shape(), type);
  copy(backend, target, source);
  return target;
}

DeviceTensor upload_values(Backend& backend, const Shape& shape, std::span<const float> values) {
  DeviceTensor tensor = backend.allocate(shape, ElementType::f32);
  backend.upload(tensor, bytes_in(values));
  return tensor;
}

DeviceTensor upload_indices(Backend& backend, std::span<const int32_t> indices) {
  DeviceTensor tensor = backend.allocate({std::ssize(indices)}, ElementType::i32);
  backend.upload(tensor, bytes_in(indices));
  return tensor;
}

void upload_stored(Backend& backend, const DeviceTensor& target, const StoredTensor& stored) {
  if (stored.type == NumberType::nf4) {
    const Tensor dequantised = stored.decoded();
    return upload_stored(backend, target, {NumberType::f32, dequantised.shape, bytes_in<float>(dequantised.values)});
  }
  const ElementType type = element_type_of(stored.type);
  if (type == target.type()) return backend.upload(target, stored.bytes);
  for (int64_t first = 0; first < target.count(); first += piece_elements) {
    const DeviceTensor piece = backend.allocate({std::min(piece_elements, target.count() - first)}, type);
    backend.upload(piece, stored.bytes.substr(first * size_of(type), piece.bytes()));
    copy(backend, target.view({-1}).rows(first, piece.count()), piece);
  }
}

Tensor copy_to_host(Backend& backend, const DeviceTensor& tensor) {
  Tensor host{tensor.shape(), std::vector<float>(tensor.count())};
  backend.download(host.values.data(), converted(backend, tensor, ElementType::f32));
  return host;
}

std::vector<int32_t> indices_to_host(Backend& backend, const DeviceTensor& tensor) {
  std::vector<int32_t> indices(tensor.count());
  backend.download(indices.data(), tensor);
  return indices;
}

double number_to_host(Backend& backend, const DeviceTensor& tensor) {
  return copy_to_host(backend, tensor).values.at(0);
}

}  // namespace lullwork
