#include "core/engine/torch/kernels/optimisers.h"

#include <ATen/ops/div.h>

#include "core/engine/torch/kernels/kernel_launcher.h"
#include "core/engine/torch/kernels/optimiser_kernels.h"

namespace lullwork::on_torch {
namespace {

void assign_unless_skipped(const at::Tensor& target, const at::Tensor& values, const DeviceTensor& factor) {
  target.copy_(target.where(as_torch(factor).lt(0), values));
}

void assign_weights(const Pack& pack, const at::Tensor& values, const DeviceTensor& factor) {
  assign_unless_skipped(as_torch(pack.weights), values, factor);
  if (pack.cast.defined()) as_torch(pack.cast).copy_(as_torch(pack.weights));
}

void adam_step_unfused(const Pack& pack, const DeviceTensor& factor, const AdamRates& rates) {
  const at::Tensor exp_avg = as_torch(pack.exp_avg);
  const at::Tensor exp_avg_sq = as_torch(pack.exp_avg_sq);
  const at::Tensor scaled_gradients = as_torch(pack.gradients).mul(as_torch(factor));
  assign_unless_skipped(exp_avg, exp_avg.lerp(scaled_gradients, 1 - rates.beta1), factor);
  assign_unless_skipped(exp_avg_sq, exp_avg_sq.lerp(scaled_gradients.square_(), 1 - rates.beta2), factor);
  const at::Tensor denominator = exp_avg_sq.mul(rates.square_scale).sqrt_().add_(adam_epsilon);
  assign_weights(pack, as_torch(pack.weights).mul(rates.kept).addcdiv_(exp_avg, denominator, -rates.rate), factor);
}

// Overwrites the gradients with the Nesterov direction, and returns the sum of the squares of each of its rows:
// (matrices, rows, columns) -> (matrices, rows).
at::Tensor update_momentum(KernelSet kernels, const Pack& pack, const DeviceTensor& factor, float momentum) {
  const at::Tensor gradients = as_torch(pack.gradients);
  const at::Tensor exp_avg = as_torch(pack.exp_avg);
  if (!kernels.has(Kernel::muon)) {
    gradients.mul_(as_torch(factor));
    assign_unless_skipped(exp_avg, gradients.add(exp_avg, momentum), factor);
    return gradients.add_(exp_avg, momentum).norm(2, 2).square_();
  }
  const int64_t width = gradients.size(2);
  at::Tensor squares = gradients.new_zeros({gradients.size(0), gradients.size(1)});
  const KernelLauncher launch(gradients);
  launch(squares.numel(), width,
         MuonDirection{launch.data(gradients), launch.data(factor), launch.data(exp_avg), launch.data(squares), width,
                       momentum});
  return squares;
}

}  // namespace

void clip_factor(const DeviceTensor& factor, const DeviceTensor& summed_squares, const Clipping& clipping) {
  const at::Tensor norm = as_torch(summed_squares).sqrt().mul_(clipping.unscale);
  const at::Tensor result = norm.add(1e-6).reciprocal_().mul_(clipping.limit).clamp_max_(1).mul_(clipping.unscale);
  if (clipping.skips_overflow) result.masked_fill_(norm.isfinite().logical_not_(), -1);
  as_torch(factor).copy_(result);
}

void adam_step(KernelSet kernels, const Pack& pack, const DeviceTensor& factor, const AdamRates& rates) {
  if (!kernels.has(Kernel::adam)) return adam_step_unfused(pack, factor, rates);
  const int64_t width = pack.weights.size(-1);
  const KernelLauncher launch(pack.weights);
  dispatch_type(pack.cast.defined() ? pack.cast.type() : ElementType::f32, [&]<class Scalar>(Scalar) {
    launch(pack.weights.count() / width, width,
           AdamStep<Scalar>{launch.data(pack.gradients), launch.data(factor), launch.data(pack.exp_avg),
                            launch.data(pack.exp_avg_sq), launch.data(pack.weights), launch.data<Scalar>(pack.cast),
                            width, rates});
  });
}

void muon_direction(KernelSet kernels, const DeviceTensor& direction, const Pack& pack, const DeviceTensor& factor,
                    float momentum) {
  const at::Tensor norms = update_momentum(kernels, pack, factor, momentum).sum(1).sqrt_().add_(1e-7);
  at::Tensor result = as_torch(direction);
  at::div_out(result, as_torch(pack.gradients), norms.view({-1, 1, 1}));
}

void muon_step(KernelSet kernels, const Pack& pack, const DeviceTensor& direction, const DeviceTensor& factor,
               float kept, float rate) {
  if (!kernels.has(Kernel::muon))
    return assign_weights(pack, as_torch(pack.weights).mul(kept).sub_(as_torch(direction), rate), factor);
  const int64_t width = pack.weights.size(-1);
  const KernelLauncher launch(pack.weights);
  dispatch_type(direction.type(), [&]<class Scalar>(Scalar) {
    launch(pack.weights.count() / width, width,
           MuonStep<Scalar>{launch.data<Scalar>(direction), launch.data(factor), launch.data(pack.weights),
                            launch.data<Scalar>(pack.cast), width, kept, rate});
  });
}

}  // namespace lullwork::on_torch
