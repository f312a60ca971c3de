#include "core/engine/torch/experts.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>

#include "core/engine/torch/torch_tensor.h"

namespace lullwork::on_torch {
namespace {

// Returns each token's top experts: (N, E) -> (N, K). 16-bit logits often tie, and libtorch's topk() would not always
// give a tie to the earlier expert.
at::Tensor top_k(const at::Tensor& probabilities, int64_t count) {
  const at::Tensor remaining = probabilities.clone();
  std::vector<at::Tensor> choices;
  for (int64_t k = 0; k < count; ++k) {
    choices.push_back(remaining.argmax(1, /*keepdim=*/true));
    remaining.scatter_(1, choices.back(), -1);
  }
  return at::cat(choices, 1);
}

// Puts the rows that are sorted by expert back in the order of the tokens: (N x K, C) -> (N, K, C) in fp32.
at::Tensor by_token(const DeviceTensor& sorted, const DeviceTensor& places) {
  const at::Tensor rows = as_torch(sorted).index_select(0, as_torch(places, {places.count()}));
  return in_fp32(rows).view({places.size(0), places.size(1), -1});
}

}  // namespace

void route(const ExpertRoutes& routes, const DeviceTensor& counts, const DeviceTensor& logits) {
  const int64_t experts = logits.size(1);
  const int64_t choices = routes.chosen.count();
  const at::Tensor probabilities = as_torch(routes.probabilities).copy_(as_torch(logits).softmax(1, at::kFloat));
  const at::Tensor chosen = top_k(probabilities, routes.chosen.size(1));
  const at::Tensor gates = probabilities.gather(1, chosen);
  as_torch(routes.chosen).copy_(chosen);
  as_torch(routes.gates).copy_(gates.div_(gates.sum(1, /*keepdim=*/true)));

  const auto [sorted_experts, order] = chosen.flatten().sort(std::optional(true), 0, /*descending=*/false);
  as_torch(routes.sources, {choices}).copy_(order.div(routes.chosen.size(1), "floor"));
  as_torch(routes.places, {choices}).scatter_(0, order, at::arange(choices, order.options().dtype(at::kInt)));
  const at::Tensor offsets = at::searchsorted(sorted_experts, at::arange(experts + 1, order.options()));
  as_torch(routes.segments.offsets).copy_(offsets);
  routes.segments.host_offsets.clear();
  if (counts.defined()) as_torch(counts).add_(offsets.narrow(0, 1, experts).sub(offsets.narrow(0, 0, experts)));
}

void route_backward(const DeviceTensor& logits_gradient, const ExpertRoutes& routes, const DeviceTensor& gates_gradient,
                    const DeviceTensor& last_counts, double balance) {
  const at::Tensor probabilities = as_torch(routes.probabilities);
  const at::Tensor chosen = as_torch(routes.chosen).to(at::kLong);
  const at::Tensor grad_output = as_torch(gates_gradient);
  // The gates are the chosen probabilities divided by their sum.
  const at::Tensor chosen_gradient = grad_output.sub(grad_output.mul(as_torch(routes.gates)).sum(1, /*keepdim=*/true))
                                         .div_(probabilities.gather(1, chosen).sum(1, /*keepdim=*/true));
  const at::Tensor gradient = probabilities.new_zeros(probabilities.sizes()).scatter_(1, chosen, chosen_gradient);
  if (last_counts.defined()) {
    const at::Tensor counts = as_torch(last_counts);
    gradient.add_(counts.div(counts.sum().clamp_min_(1)), balance);
  }
  const at::Tensor dot = gradient.mul(probabilities).sum(1, /*keepdim=*/true);
  as_torch(logits_gradient).copy_(gradient.sub_(dot).mul_(probabilities));
}

void mix_rows(const DeviceTensor& target, const DeviceTensor& sorted, const DeviceTensor& places,
              const DeviceTensor& gates) {
  const at::Tensor rows = by_token(sorted, places);
  if (gates.defined()) rows.mul_(as_torch(gates).unsqueeze(2));
  as_torch(target).copy_(rows.sum(1));
}

void mix_rows_backward(const DeviceTensor& sorted_gradient, const DeviceTensor& gates_gradient,
                       const DeviceTensor& sorted, const ExpertRoutes& routes, const DeviceTensor& output_gradient) {
  const at::Tensor grad_output = as_torch(output_gradient).unsqueeze(1);  // (N, 1, C)
  as_torch(gates_gradient).copy_(by_token(sorted, routes.places).mul_(grad_output).sum(2));
  const at::Tensor rows = grad_output.mul(as_torch(routes.gates).unsqueeze(2)).flatten(0, 1);
  const at::Tensor places = as_torch(routes.places, {routes.places.count()}).to(at::kLong);
  as_torch(sorted_gradient).index_copy_(0, places, rows.to(torch_type(sorted_gradient.type())));
}

}  // namespace lullwork::on_torch
