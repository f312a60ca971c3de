// A layer's mixture of experts. No token is dropped, so each layer waits once for the device to count them.
#include <ATen/ops/cat.h>

#include "core/engine/decoder.h"

namespace lullwork {

at::Tensor Decoder::mix_experts(int64_t layer, const at::Tensor& input, const Pass& pass) const {
  const Mixture& mixture = model_.shape.mixture;
  const int64_t tokens = input.size(0);
  at::Tensor probabilities = through(layer, input, {router_part})[0].softmax(1, at::kFloat);  // (tokens, E)
  const at::Tensor chosen = std::get<1>(untracked(probabilities).topk(mixture.chosen, 1));    // (tokens, K)
  const at::Tensor counts = chosen.flatten().bincount({}, mixture.experts);
  if (pass.load != nullptr) probabilities = pass.load->note(layer, counts, probabilities);
  const at::Tensor gates = probabilities.gather(1, chosen);

  // Sorted by expert, so that each works on one run of rows.
  const at::Tensor order = chosen.flatten().argsort(/*stable=*/true, 0, /*descending=*/false);
  const at::Tensor sizes = counts.cpu();
  const Tensors parts = input.index_select(0, order.floor_divide(mixture.chosen))
                            .split_with_sizes({sizes.const_data_ptr<int64_t>(), static_cast<size_t>(mixture.experts)});
  Tensors outputs;
  for (int64_t expert = 0; expert < mixture.experts; ++expert) {
    if (parts[expert].size(0) > 0) outputs.push_back(feed_forward(layer, parts[expert], expert_parts(expert)));
  }
  const at::Tensor by_token = at::cat(outputs).index_select(0, order.argsort()).view({tokens, mixture.chosen, -1});
  return by_token.mul(gates.div(gates.sum(1, true)).unsqueeze(2)).sum(1).to(type_);
}

}  // namespace lullwork
