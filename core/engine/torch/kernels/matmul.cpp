#include "core/engine/torch/kernels/matmul.h"

#include <ATen/ops/baddbmm.h>

#include <algorithm>

#include "core/architecture/memory_plan.h"
#include "core/engine/torch/elementwise.h"
#include "core/engine/torch/kernels/thin_matmul.h"
#include "core/engine/torch/torch_tensor.h"

#ifndef _MSC_VER
namespace at::native {
// libtorch exports this function without a header. The weak symbol is null in a version that does not export it.
[[gnu::weak]] void mkldnn_matmul(const Tensor& left, const Tensor& right, const Tensor& out, float beta, float alpha);
}  // namespace at::native
#endif

namespace lullwork::on_torch {
namespace {

// Returns oneDNN's matmul where it is faster, and otherwise null. libtorch leaves fp32 to MKL, which is half as fast as
// oneDNN on AMD's processors, but has less to set up.
auto onednn_for([[maybe_unused]] const at::Tensor& left, [[maybe_unused]] const at::Tensor& right)
    -> void (*)(const at::Tensor&, const at::Tensor&, const at::Tensor&, float, float) {
#ifndef _MSC_VER
  constexpr int64_t min_multiplications = 4 << 20;
  // libtorch refuses the call without these instructions, which processors before Zen 4 lack.
  const bool is_allowed =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  if (__builtin_cpu_is("amd") && is_allowed && left.is_cpu() && left.scalar_type() == at::kFloat &&
      left.numel() * right.size(-1) >= min_multiplications)
    return at::native::mkldnn_matmul;
#endif
  return nullptr;
}

// A Gemm stands for out = beta x out + alpha x left right, with the shapes (M, N), (M, K) and (K, N), or batches of
// those. If `beta` is zero, the old values of `out` are not read.
struct Gemm {
  at::Tensor out;
  at::Tensor left;
  at::Tensor right;
  double beta;
  double alpha;
};

bool multiplied_as_thin(const Gemm& gemm) {
  const auto& [out, left, right, beta, alpha] = gemm;
  const bool has_layout = out.dim() == 2 && out.is_contiguous() && left.is_contiguous() && right.stride(0) == 1 &&
                          right.stride(1) == right.size(0);
  return has_layout && out.is_cpu() && out.scalar_type() == at::kFloat &&
         multiply_thin({out.mutable_data_ptr<float>(), left.const_data_ptr<float>(), right.const_data_ptr<float>(),
                        out.size(0), out.size(1), left.size(1), static_cast<float>(beta), static_cast<float>(alpha)});
}

// All three tensors must have one type.
void gemm_same_type(KernelSet kernels, const Gemm& gemm) {
  const auto& [out, left, right, beta, alpha] = gemm;
  if (kernels.has(Kernel::matmul) && multiplied_as_thin(gemm)) return;
  const auto onednn = onednn_for(left, right);
  if (onednn != nullptr && kernels.has(Kernel::matmul) && out.is_contiguous() && left.is_non_overlapping_and_dense()) {
    onednn(left, right, out, static_cast<float>(beta), static_cast<float>(alpha));
  } else if (out.dim() == 2) {
    out.addmm_(left, right, beta, alpha);
  } else {
    out.baddbmm_(left, right, beta, alpha);
  }
}

// Returns how many slices along an axis of an operand are converted to fp32 at once. A CPU takes fewer, so that they
// stay in its cache.
int64_t slices_at_once(const at::Tensor& operand, int64_t axis) {
  if (operand.scalar_type() == at::kFloat) return operand.size(axis);
  const int64_t max_elements = operand.is_cpu() ? widened_weights / 16 : widened_weights;
  return std::max<int64_t>(1, max_elements / (operand.numel() / operand.size(axis)));
}

// The output is fp32. A 16-bit operand is converted a piece at a time, so that it never exists in both types at once.
void gemm_in_fp32(KernelSet kernels, const Gemm& gemm) {
  const auto& [out, left, right, beta, alpha] = gemm;
  // The right operand is cut along the axis that keeps each piece contiguous in memory.
  const int64_t axis = right.is_contiguous() ? -2 : -1;
  const int64_t rows = slices_at_once(left, -2);
  const int64_t slices = slices_at_once(right, axis);
  for (int64_t row = 0; row < left.size(-2); row += rows) {
    const at::Tensor wide_left = in_fp32(left.slice(-2, row, row + rows));
    const at::Tensor out_rows = out.slice(-2, row, row + rows);
    for (int64_t first = 0; first < right.size(axis); first += slices) {
      const int64_t end = first + slices;
      const at::Tensor piece = in_fp32(right.slice(axis, first, end));
      if (axis == -1) {
        gemm_same_type(kernels, {out_rows.slice(-1, first, end), wide_left, piece, beta, alpha});
      } else {
        gemm_same_type(kernels, {out_rows, wide_left.slice(-1, first, end), piece, first == 0 ? beta : 1, alpha});
      }
    }
  }
}

// cuBLAS multiplies 16-bit operands into an fp32 output without rounding on the way. The batched operator serves single
// matrices too, because some revisions of addmm() refuse an addend whose type is not the operands'.
void gemm_mixed_types(const Gemm& gemm) {
  const auto batched = [](const at::Tensor& tensor) { return tensor.dim() == 2 ? tensor.unsqueeze(0) : tensor; };
  at::Tensor out = batched(gemm.out);
  at::baddbmm_out(out, out, batched(gemm.left), batched(gemm.right), at::kFloat, gemm.beta, gemm.alpha);
}

void run_gemm(KernelSet kernels, const Gemm& gemm) {
  const auto& [out, left, right, beta, alpha] = gemm;
  const at::ScalarType type = out.scalar_type();
  if (type != at::kFloat && out.is_cpu()) {
    // Most CPUs have no instructions for 16-bit products, and libtorch's substitute is many times slower than fp32.
    const at::Tensor wide = beta == 0 ? out.new_empty(out.sizes(), out.options().dtype(at::kFloat)) : in_fp32(out);
    gemm_in_fp32(kernels, {wide, left, right, beta, alpha});
    out.copy_(wide);
  } else if (left.scalar_type() == type && right.scalar_type() == type) {
    gemm_same_type(kernels, gemm);
  } else if (left.scalar_type() == right.scalar_type() && !out.is_cpu() && kernels.has(Kernel::matmul)) {
    gemm_mixed_types(gemm);
  } else {
    gemm_in_fp32(kernels, gemm);
  }
}

// Returns the segment's first row and its number of rows.
std::pair<int64_t, int64_t> bounds_of(const Segments& segments, int64_t segment) {
  if (segments.host_offsets.empty()) {
    std::vector<int32_t> offsets(segments.offsets.count());
    download(offsets.data(), segments.offsets);
    segments.host_offsets = std::move(offsets);
  }
  const int64_t first = segments.host_offsets.at(segment);
  return {first, segments.host_offsets.at(segment + 1) - first};
}

}  // namespace

void multiply(KernelSet kernels, const Product& product) {
  at::Tensor result = as_torch(product.result);
  at::Tensor left = as_torch(product.left.tensor);
  at::Tensor right = as_torch(product.right.tensor);
  at::Tensor addend = product.addend.same_place(product.result) ? at::Tensor() : as_torch(product.addend);
  if (product.segments != nullptr) {
    const auto [first, count] = bounds_of(*product.segments, product.segment);
    left = left.narrow(0, first, count);
    if (product.left.transposed) {
      right = right.narrow(0, first, count);
    } else {
      result = result.narrow(0, first, count);
      if (addend.defined()) addend = addend.narrow(0, first, count);
    }
  }
  if (addend.defined()) result.copy_(addend);
  const double beta = product.addend.defined() ? product.addend_scale : 0;
  if (left.numel() > 0) {
    run_gemm(kernels, {result, product.left.transposed ? left.mT() : left,
                       product.right.transposed ? right.mT() : right, beta, product.scale});
  } else if (beta == 0) {
    result.zero_();
  } else if (beta != 1) {
    result.mul_(beta);
  }
}

}  // namespace lullwork::on_torch
