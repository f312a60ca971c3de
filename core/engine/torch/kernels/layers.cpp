#include "core/engine/torch/kernels/layers.h"

#include <ATen/ops/add.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>

#include "core/engine/torch/kernels/kernel_launcher.h"
#include "core/engine/torch/kernels/layer_kernels.h"

namespace lullwork::on_torch {
namespace {

at::Tensor row_means(const at::Tensor& matrix) { return matrix.mean(1, /*keepdim=*/true); }

void normalise_unfused(const Norm& norm) {
  at::Tensor sum = as_torch(norm.branch.defined() ? norm.sum : norm.stream);
  if (norm.branch.defined()) at::add_out(sum, as_torch(norm.stream), as_torch(norm.branch));
  const at::Tensor centred = norm.bias.defined() ? sum.sub(row_means(sum)) : sum;
  const at::Tensor rstd = row_means(centred.square()).add_(norm.epsilon).rsqrt_();
  const at::Tensor normed = centred.mul(rstd).mul_(as_torch(norm.weight));
  if (norm.bias.defined()) normed.add_(as_torch(norm.bias));
  as_torch(norm.inverse_deviations, rstd.sizes()).copy_(rstd);
  as_torch(norm.normed, normed.sizes()).copy_(normed);
}

void normalise_backward_unfused(const NormGradients& gradients) {
  const at::Tensor sum = as_torch(gradients.sum);
  const at::Tensor rstd = as_matrix(gradients.inverse_deviations, sum.size(0));
  const at::Tensor x_hat = (gradients.is_layer_norm ? sum.sub(row_means(sum)) : sum).mul(rstd);
  const at::Tensor grad_output = as_torch(gradients.normed_gradient, sum.sizes());
  if (gradients.weight_gradient.defined()) as_torch(gradients.weight_gradient).add_(x_hat.mul(grad_output).sum(0));
  const at::Tensor result = grad_output.mul(as_torch(gradients.weight));
  const at::Tensor mean_dx_hat_x_hat = row_means(result.mul(x_hat));
  if (gradients.is_layer_norm) result.sub_(row_means(result));
  result.addcmul_(x_hat, mean_dx_hat_x_hat, -1).mul_(rstd);
  if (gradients.sum_gradient.defined()) result.add_(as_torch(gradients.sum_gradient, sum.sizes()));
  as_torch(gradients.stream_gradient, sum.sizes()).copy_(result);
  if (gradients.branch_gradient.defined()) as_torch(gradients.branch_gradient, sum.sizes()).copy_(result);
}

// `heads` is (N, H, D).
void rope_unfused(const at::Tensor& heads, const RopeTable& table, const at::Tensor& positions, float direction) {
  const at::Tensor cosines = as_torch(table.cosines).index_select(0, positions).unsqueeze(1);
  const at::Tensor sines = as_torch(table.sines).index_select(0, positions).unsqueeze(1);
  const at::Tensor x1 = heads.narrow(2, 0, table.pairs());
  const at::Tensor x2 = heads.narrow(2, table.pairs(), table.pairs());
  const at::Tensor new_x1 = x1.mul(cosines).sub_(x2.mul(sines), direction);
  x2.copy_(x2.mul(cosines).add_(x1.mul(sines), direction));
  x1.copy_(new_x1);
}

void cross_entropy_unfused(const at::Tensor& losses, const at::Tensor& logits, const at::Tensor& targets,
                           double scale) {
  const at::Tensor log_probabilities = logits.log_softmax(1, at::kFloat);
  const at::Tensor target_log_probabilities = log_probabilities.gather(1, targets);
  losses.copy_(target_log_probabilities).neg_();
  if (scale != 0)
    logits.copy_(log_probabilities.exp_().scatter_(1, targets, target_log_probabilities.exp().sub(1)).mul_(scale));
}

}  // namespace

void normalise(KernelSet kernels, const Norm& norm) {
  if (!kernels.has(Kernel::norm)) return normalise_unfused(norm);
  const int64_t width = norm.weight.count();
  const KernelLauncher launch(norm.stream);
  dispatch_type(norm.normed.type(), [&]<class Scalar>(Scalar) {
    launch(norm.stream.count() / width, width,
           NormForward<Scalar>{launch.data(norm.stream), launch.data<Scalar>(norm.branch), launch.data(norm.weight),
                               launch.data(norm.bias), launch.data(norm.branch.defined() ? norm.sum : norm.stream),
                               launch.data<Scalar>(norm.normed), launch.data(norm.inverse_deviations), width,
                               static_cast<float>(norm.epsilon)});
  });
}

void normalise_backward(KernelSet kernels, const NormGradients& gradients) {
  if (!kernels.has(Kernel::norm)) return normalise_backward_unfused(gradients);
  const int64_t width = gradients.weight.count();
  const int64_t tokens = gradients.sum.count() / width;
  const int64_t rows = 1 + ((tokens - 1) / NormBackward<float>::tokens_per_row);
  const at::Tensor weight_gradient = as_torch(gradients.weight_gradient);
  const at::Tensor partials = weight_gradient.defined() ? weight_gradient.new_empty({rows, width}) : at::Tensor();
  const KernelLauncher launch(gradients.sum);
  dispatch_type(gradients.normed_gradient.type(), [&]<class Scalar>(Scalar) {
    launch(rows, width,
           NormBackward<Scalar>{launch.data(gradients.sum), launch.data(gradients.weight),
                                launch.data(gradients.inverse_deviations),
                                launch.data<Scalar>(gradients.normed_gradient), launch.data(gradients.sum_gradient),
                                launch.data(gradients.stream_gradient), launch.data<Scalar>(gradients.branch_gradient),
                                launch.data(partials), tokens, width, gradients.is_layer_norm});
  });
  if (partials.defined()) weight_gradient.add_(partials.sum(0));
}

void rotate(KernelSet kernels, const DeviceTensor& heads, const RopeTable& table, const DeviceTensor& positions,
            bool backward) {
  const int64_t tokens = positions.count();
  const int64_t head_count = heads.count() / (tokens * table.head_width());
  const float direction = backward ? -1.0F : 1.0F;
  if (!kernels.has(Kernel::rope))
    return rope_unfused(as_torch(heads, {tokens, head_count, table.head_width()}), table, as_torch(positions),
                        direction);
  const KernelLauncher launch(heads);
  dispatch_type(heads.type(), [&]<class Scalar>(Scalar) {
    launch(
        tokens, heads.count() / tokens,
        RopeKernel<Scalar>{launch.data<Scalar>(heads), launch.data(table.cosines), launch.data(table.sines),
                           launch.data<int32_t>(positions), head_count, table.head_width(), table.pairs(), direction});
  });
}

void activate(KernelSet kernels, const DeviceTensor& output, Activation kind, const DeviceTensor& input,
              const DeviceTensor& up) {
  at::Tensor result = as_torch(output);
  if (kind != Activation::swiglu) {
    at::gelu_out(result, as_torch(input), "tanh");
    if (kind == Activation::geglu) result.mul_(as_torch(up));
  } else if (!kernels.has(Kernel::swiglu)) {
    at::mul_out(result, at::silu(as_torch(input)), as_torch(up));
  } else {
    const int64_t width = input.size(-1);
    const KernelLauncher launch(result);
    dispatch_type(input.type(), [&]<class Scalar>(Scalar) {
      launch(input.count() / width, width,
             SwigluForward<Scalar>{launch.data<Scalar>(input), launch.data<Scalar>(up), launch.data<Scalar>(result),
                                   width});
    });
  }
}

void activate_backward(KernelSet kernels, Activation kind, const DeviceTensor& input, const DeviceTensor& up,
                       const DeviceTensor& output_gradient) {
  at::Tensor gate = as_torch(input);
  const at::Tensor grad_output = as_torch(output_gradient);
  if (kind == Activation::gelu) {
    at::gelu_backward_out(gate, grad_output, gate, "tanh");
  } else if (kind == Activation::geglu) {
    const at::Tensor activated_gradient = grad_output.mul(as_torch(up));
    as_torch(up).copy_(at::gelu(gate, "tanh").mul_(grad_output));
    at::gelu_backward_out(gate, activated_gradient, gate, "tanh");
  } else if (!kernels.has(Kernel::swiglu)) {
    const at::Tensor gate_gradient = at::silu_backward(grad_output.mul(as_torch(up)), gate);
    as_torch(up).copy_(at::silu(gate).mul_(grad_output));
    gate.copy_(gate_gradient);
  } else {
    const int64_t width = input.size(-1);
    const KernelLauncher launch(gate);
    dispatch_type(input.type(), [&]<class Scalar>(Scalar) {
      launch(input.count() / width, width,
             SwigluBackward<Scalar>{launch.data<Scalar>(grad_output), launch.data<Scalar>(gate),
                                    launch.data<Scalar>(up), width});
    });
  }
}

void cross_entropy(KernelSet kernels, const DeviceTensor& losses, const DeviceTensor& logits,
                   const DeviceTensor& targets, double scale) {
  const int64_t tokens = logits.size(0);
  if (!kernels.has(Kernel::cross_entropy)) {
    return cross_entropy_unfused(as_matrix(losses, tokens), as_torch(logits), as_matrix(targets, tokens).to(at::kLong),
                                 scale);
  }
  const KernelLauncher launch(logits);
  dispatch_type(logits.type(), [&]<class Scalar>(Scalar) {
    launch(tokens, logits.size(1),
           CrossEntropy<Scalar>{launch.data<Scalar>(logits), launch.data<int32_t>(targets), launch.data(losses),
                                logits.size(1), static_cast<float>(scale)});
  });
}

}  // namespace lullwork::on_torch
