#include "core/tensors/updates/aggregate.h"

#include "core/base/process/parallel.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/update_chain.h"

namespace lullwork {

TensorSet mean_of(const std::vector<CountedDelta>& deltas, const std::string& name, const Shape& shape) {
  double tokens = 0;
  for (const CountedDelta& each : deltas) tokens += each.delta.layout().contains(name) ? each.tokens : 0;
  if (tokens == 0) return {};
  TensorSet mean = zeros({{name, shape}});
  for (const CountedDelta& each : deltas) {
    if (each.delta.layout().contains(name))
      each.delta.add_tensor_to(name, mean.at(name), static_cast<float>(each.scale * each.tokens / tokens));
  }
  return mean;
}

std::string fold(const AggregateInputs& inputs, int threads, const PartWriter& write,
                 const std::function<void(int64_t of_tensors)>& on_tensor_done) {
  if (inputs.deltas.empty()) fail("A fold needs a delta.");
  const Layout all = layout_of(view_safetensors(inputs.weights));
  for (const CountedDelta& each : inputs.deltas) {
    for (const auto& [name, shape] : each.delta.layout()) {
      if (!all.contains(name)) fail("The delta's tensor {} does not fit the weights.", printable(name));
    }
  }
  const StreamedSnapshot weights("weights", inputs.weights, all, write);
  const StreamedSnapshot momentum("momentum", inputs.momentum, all, write);
  const StreamedSnapshot residual("residual", inputs.residual, all, write);

  // A tensor that nobody trained stays as it is, and so does its momentum.
  const auto step = [&](const std::string& name) {
    const TensorSet mean = mean_of(inputs.deltas, name, all.at(name));
    OuterState state{momentum.take(name), residual.take(name)};
    std::string update = mean.empty() ? "" : take_outer_step(state, mean, inputs.rate, inputs.momentum_share);
    momentum.put(state.momentum);
    residual.put(state.residual);
    return update;
  };
  std::vector<std::string> updates(all.size());
  for_each_index(all.size(), threads, [&](size_t at) {
    const std::string& name = std::next(all.begin(), static_cast<ptrdiff_t>(at))->first;
    updates[at] = step(name);
    // The published update defines the model, so the owner reaches the new weights as any volunteer does.
    TensorSet changed = weights.take(name);
    if (!updates[at].empty()) CodedDelta(updates[at]).add_to(changed);
    weights.put(changed);
    on_tensor_done(std::ssize(all));
  });
  std::erase(updates, "");
  return join_deltas(updates);
}

}  // namespace lullwork
