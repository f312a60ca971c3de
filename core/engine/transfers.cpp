#include "core/engine/transfers.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstring>

namespace lullwork {

at::Device torch_device(const Device& device) { return {device.id}; }

at::ScalarType product_type(const Device& device) {
  if (device.precision == Precision::fp32) return at::kFloat;
  return device.precision == Precision::bf16 ? at::kBFloat16 : at::kHalf;
}

at::Tensor upload_bytes(std::string_view bytes, at::ScalarType type, at::Device device) {
  // A file's bytes need not be aligned.
  const at::Tensor host = at::empty({std::ssize(bytes) / static_cast<int64_t>(at::elementSize(type))}, type);
  std::memcpy(host.mutable_data_ptr(), bytes.data(), bytes.size());
  return host.to(device);
}

at::Tensor upload_values(const std::vector<float>& values, at::Device device) {
  return upload_bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}, at::kFloat,
                      device);
}

at::Tensor upload_tensor(const StoredTensor& tensor, at::Device device) {
  if (tensor.type == NumberType::nf4) return upload_values(tensor.decoded().values, device).view(tensor.shape);
  const at::ScalarType half_type = tensor.type == NumberType::f16 ? at::kHalf : at::kBFloat16;
  return upload_bytes(tensor.bytes, tensor.type == NumberType::f32 ? at::kFloat : half_type, device).view(tensor.shape);
}

at::Tensor view_or_copy(const StoredTensor& tensor) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(tensor.bytes.data()) % sizeof(float) == 0;
  if (tensor.type != NumberType::f32 || !is_aligned) return upload_tensor(tensor, at::kCPU);
  return at::from_blob(const_cast<char*>(tensor.bytes.data()), tensor.shape, at::kFloat);
}

at::Tensor send_ahead(const std::vector<int64_t>& ids, at::Device device) {
  const at::Tensor host = at::empty({std::ssize(ids)}, at::TensorOptions(at::kLong).pinned_memory(device.is_cuda()));
  std::ranges::copy(ids, host.mutable_data_ptr<int64_t>());
  return host.to(device, at::kLong, /*non_blocking=*/true);
}

Tensor copy_to_host(const at::Tensor& tensor) {
  const at::Tensor host = tensor.detach().cpu().to(at::kFloat).contiguous();
  const auto* const values = host.const_data_ptr<float>();
  return {host.sizes().vec(), std::vector<float>(values, values + host.numel())};
}

}  // namespace lullwork
