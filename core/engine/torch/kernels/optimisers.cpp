#include "core/engine/torch/kernels/optimisers.h"

#include <ATen/ops/div.h>

#include "core/engine/torch/kernels/kernel_launcher.h"
#include "core/engine/torch/kernels/optimiser_kernels.h"

namespace lullwork::on_torch {
namespace {

void assign_unless_skipped(const at::Tensor& target, const at::Tensor& values, const DeviceTensor& factor) {
  target.copy_(target.where(as_torch(factor).lt(0), values));
}

void assign_weights(const ParamGroup& param_group, const at::Tensor& values, const DeviceTensor& factor) {
  assign_unless_skipped(as_torch(param_group.weights), values, factor);
  if (param_group.cast.defined()) as_torch(param_group.cast).copy_(as_torch(param_group.weights));
}

void adam_step_unfused(const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) {
  const at::Tensor exp_avg = as_torch(param_group.exp_avg);
  const at::Tensor exp_avg_sq = as_torch(param_group.exp_avg_sq);
  const at::Tensor scaled_gradients = as_torch(param_group.gradients).mul(as_torch(factor));
  assign_unless_skipped(exp_avg, exp_avg.lerp(scaled_gradients, 1 - rates.beta1), factor);
  assign_unless_skipped(exp_avg_sq, exp_avg_sq.lerp(scaled_gradients.square_(), 1 - rates.beta2), factor);
  const at::Tensor denominator = exp_avg_sq.mul(rates.square_scale).sqrt_().add_(adam_epsilon);
  assign_weights(param_group, as_torch(param_group.weights).mul(rates.kept).addcdiv_(exp_avg, denominator, -rates.rate),
                 factor);
}

// Overwrites the gradients with the Nesterov direction, and returns the sum of the squares of each of its rows:
// (matrices, rows, columns) -> (matrices, rows).
at::Tensor update_momentum(KernelSet kernels, const ParamGroup& param_group, const DeviceTensor& factor,
                           float momentum) {
  const at::Tensor gradients = as_torch(param_group.gradients);
  const at::Tensor exp_avg = as_torch(param_group.exp_avg);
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

void adam_step(KernelSet kernels, const ParamGroup& param_group, const DeviceTensor& factor, const AdamRates& rates) {
  if (!kernels.has(Kernel::adam)) return adam_step_unfused(param_group, factor, rates);
  const int64_t width = param_group.weights.size(-1);
  const KernelLauncher launch(param_group.weights);
  dispatch_type(param_group.cast.defined() ? param_group.cast.type() : ElementType::f32, [&]<class Scalar>(Scalar) {
    launch(param_group.weights.count() / width, width,
           AdamStep<Scalar>{launch.data(param_group.gradients), launch.data(factor), launch.data(param_group.exp_avg),
                            launch.data(param_group.exp_avg_sq), launch.data(param_group.weights),
                            launch.data<Scalar>(param_group.cast), width, rates});
  });
}

void muon_direction(KernelSet kernels, const DeviceTensor& direction, const ParamGroup& param_group,
                    const DeviceTensor& factor, float momentum) {
  const at::Tensor norms = update_momentum(kernels, param_group, factor, momentum).sum(1).sqrt_().add_(1e-7);
  at::Tensor result = as_torch(direction);
  at::div_out(result, as_torch(param_group.gradients), norms.view({-1, 1, 1}));
}

void muon_step(KernelSet kernels, const ParamGroup& param_group, const DeviceTensor& direction,
               const DeviceTensor& factor, float kept, float rate) {
  if (!kernels.has(Kernel::muon))
    return assign_weights(param_group, as_torch(param_group.weights).mul(kept).sub_(as_torch(direction), rate), factor);
  const int64_t width = param_group.weights.size(-1);
  const KernelLauncher launch(param_group.weights);
  dispatch_type(direction.type(), [&]<class Scalar>(Scalar) {
    launch(param_group.weights.count() / width, width,
           MuonStep<Scalar>{launch.data<Scalar>(direction), launch.data(factor), launch.data(param_group.weights),
                            launch.data<Scalar>(param_group.cast), width, kept, rate});
  });
}

}  // namespace lullwork::on_torch
