#include "core/tensors/updates/aggregate.h"

#include "core/base/process/parallel.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/update_chain.h"

namespace lullwork {

TensorSet weighted_mean(const std::vector<AggregateTerm>& deltas, const std::string& name, const Shape& shape) {
  double total_weight = 0;
  for (const AggregateTerm& term : deltas) total_weight += term.delta.layout().contains(name) ? term.weight : 0;
  if (total_weight == 0) return {};
  TensorSet mean = zeros({{name, shape}});
  for (const AggregateTerm& term : deltas) {
    if (term.delta.layout().contains(name))
      term.delta.add_tensor_to(name, mean.at(name), static_cast<float>(term.scale * term.weight / total_weight));
  }
  return mean;
}

std::string aggregate(const AggregateInputs& inputs, int threads, const PartWriter& writer,
                      const std::function<void(int64_t tensor_count)>& on_tensor_done) {
  if (inputs.deltas.empty()) fail("There is no delta to aggregate.");
  const Layout layout = layout_of(view_safetensors(inputs.weights));
  for (const AggregateTerm& term : inputs.deltas) {
    for (const auto& [name, shape] : term.delta.layout()) {
      if (!layout.contains(name)) fail("The delta's tensor {} does not fit the weights.", printable(name));
    }
  }
  const StreamedSnapshot weights("weights", inputs.weights, layout, writer);
  const StreamedSnapshot momentum("momentum", inputs.momentum, layout, writer);
  const StreamedSnapshot residual("residual", inputs.residual, layout, writer);

  // A tensor that nobody trained stays as it is, and so does its momentum.
  const auto step = [&](const std::string& name) {
    const TensorSet mean = weighted_mean(inputs.deltas, name, layout.at(name));
    OuterState state{momentum.read(name), residual.read(name)};
    std::string update = mean.empty() ? "" : take_outer_step(state, mean, inputs.rate, inputs.momentum_coefficient);
    momentum.write(state.momentum);
    residual.write(state.residual);
    return update;
  };
  std::vector<std::string> updates(layout.size());
  parallel_for(layout.size(), threads, [&](size_t i) {
    const std::string& name = std::next(layout.begin(), static_cast<ptrdiff_t>(i))->first;
    updates[i] = step(name);
    // The published update defines the model, so the owner reaches the new weights as any volunteer does.
    TensorSet changed = weights.read(name);
    if (!updates[i].empty()) CodedDelta(updates[i]).add_to(changed);
    weights.write(changed);
    on_tensor_done(std::ssize(layout));
  });
  std::erase(updates, "");
  return join_deltas(updates);
}

}  // namespace lullwork
