#include "core/engine/torch/elementwise.h"

#include <ATen/ops/add.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/index_select.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/scalar_tensor.h>

#include <cstring>

#include "core/engine/torch/torch_tensor.h"

namespace lullwork::on_torch {
namespace {

// Uploads up to this size do not wait for the GPU. They pass through pinned memory, which libtorch never frees.
constexpr size_t max_pinned_bytes = 1 << 20;

at::Tensor bytes_of(const DeviceTensor& tensor) { return as_torch(tensor, {tensor.count()}).view(at::kByte); }

at::Tensor host_bytes(const void* bytes, int64_t count) {
  return at::from_blob(const_cast<void*>(bytes), {count}, at::kByte);
}

// The squares are summed in short chunks first, because a CPU's single fp32 sum over millions of them loses digits.
at::Tensor sum_of_squares(const at::Tensor& values) {
  constexpr int64_t chunk = 256;
  const int64_t chunked_count = values.numel() / chunk * chunk;
  if (chunked_count == 0) return values.square().sum();
  at::Tensor sum = values.narrow(0, 0, chunked_count).view({-1, chunk}).norm(2, 1).square_().sum();
  if (chunked_count < values.numel()) sum.add_(sum_of_squares(values.slice(0, chunked_count)));
  return sum;
}

}  // namespace

DeviceTensor allocate(c10::Device device, const Shape& shape, ElementType type) {
  return from_torch(at::empty(shape, at::TensorOptions(device).dtype(torch_type(type))), shape, type);
}

DeviceTensor borrow(const StoredTensor& stored) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(stored.bytes.data()) % sizeof(float) == 0;
  if (stored.type != NumberType::f32 || !is_aligned) return {};
  return from_torch(at::from_blob(const_cast<char*>(stored.bytes.data()), stored.shape, at::kFloat), stored.shape,
                    ElementType::f32);
}

void upload(const DeviceTensor& target, std::string_view bytes) {
  TORCH_CHECK(std::ssize(bytes) == target.bytes(), "An upload of ", bytes.size(), " bytes does not fit its tensor");
  if (bytes.empty()) return;
  const at::Tensor target_bytes = bytes_of(target);
  if (target_bytes.is_cpu()) {
    std::memcpy(target_bytes.mutable_data_ptr(), bytes.data(), bytes.size());
  } else if (bytes.size() > max_pinned_bytes) {
    target_bytes.copy_(host_bytes(bytes.data(), target.bytes()));
  } else {
    const at::Tensor staged =
        at::empty({target.bytes()}, at::TensorOptions(at::kByte).pinned_memory(target_bytes.is_cuda()));
    std::memcpy(staged.mutable_data_ptr(), bytes.data(), bytes.size());
    target_bytes.copy_(staged, /*non_blocking=*/true);
  }
}

void download(void* target, const DeviceTensor& source) {
  if (source.count() > 0) host_bytes(target, source.bytes()).copy_(bytes_of(source));
}

void fill_zero(const DeviceTensor& target) { as_torch(target).zero_(); }

void combine(const DeviceTensor& target, const DeviceTensor& first, double first_scale, const DeviceTensor& second,
             double second_scale) {
  if (second.defined() && first_scale != 1 && second_scale == 1) return combine(target, second, 1, first, first_scale);
  at::Tensor result = as_torch(target, {target.count()});
  const at::Tensor a = as_torch(first, {target.count()});
  const at::Tensor b = as_torch(second, {target.count()});
  // libtorch rounds a result, and on a CPU also the scale of an addend, to the widest type among the inputs.
  if (!second.defined()) {
    if (first_scale != 1) {
      at::mul_out(result, first.type() == target.type() ? a : in_fp32(a), at::scalar_tensor(first_scale, at::kFloat));
    } else if (!target.same_place(first)) {
      result.copy_(a);
    }
  } else if (first_scale != 1) {
    at::add_out(result, in_fp32(a).mul(first_scale), b, second_scale);
  } else {
    const bool is_one_type = first.type() == target.type() && second.type() == target.type();
    const bool is_exact = second.type() == ElementType::f32 || (is_one_type && std::abs(second_scale) == 1);
    at::add_out(result, is_exact ? a : in_fp32(a), b, second_scale);
  }
}

void copy_columns(const DeviceTensor& target, int64_t target_first, const DeviceTensor& source, int64_t source_first,
                  int64_t count) {
  const int64_t rows = target.size(0);
  as_matrix(target, rows).narrow(1, target_first, count).copy_(as_matrix(source, rows).narrow(1, source_first, count));
}

void gather_rows(const DeviceTensor& target, const DeviceTensor& table, const DeviceTensor& ids) {
  at::Tensor result = as_matrix(target, ids.count());
  const at::Tensor rows = as_matrix(table, table.size(0));
  const at::Tensor indices = as_torch(ids, {ids.count()});
  if (target.type() == table.type()) {
    at::index_select_out(result, rows, 0, indices);
  } else {
    result.copy_(rows.index_select(0, indices));
  }
}

void add_rows(const DeviceTensor& table, const DeviceTensor& rows, const DeviceTensor& ids) {
  as_matrix(table, table.size(0)).index_add_(0, as_torch(ids, {ids.count()}), as_matrix(rows, ids.count()));
}

void add_bias(const DeviceTensor& target, const DeviceTensor& bias) { as_torch(target).add_(as_torch(bias)); }

void add_column_sums(const DeviceTensor& target, const DeviceTensor& rows) {
  as_torch(target).add_(as_matrix(rows, rows.count() / target.count()).sum(0, /*keepdim=*/false, at::kFloat));
}

void add_sum(const DeviceTensor& total, const DeviceTensor& values, double scale, bool squared) {
  const at::Tensor all = as_torch(values, {values.count()});
  as_torch(total).add_(squared ? sum_of_squares(all) : all.sum(), scale);
}

void row_argmax(const DeviceTensor& values, const DeviceTensor& columns, const DeviceTensor& logits) {
  const auto [maxima, first] = as_torch(logits).max(1);
  as_torch(values, maxima.sizes()).copy_(maxima);
  as_torch(columns, first.sizes()).copy_(first);
}

}  // namespace lullwork::on_torch
