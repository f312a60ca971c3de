#include "core/tensors/fold.h"

#include "core/base/parallel.h"
#include "core/tensors/safetensors.h"
#include "core/tensors/update_chain.h"

namespace lullwork {
namespace {

// A snapshot that is read and written a tensor at a time.
class PassingSnapshot {
 public:
  PassingSnapshot(std::string blob, std::string_view before, const Layout& layout, const PartWriter& write)
      : blob_(std::move(blob)), layout_(layout), write_(write) {
    if (!before.empty()) require_layout(layout_of(before_ = view_safetensors(before)), layout, "outer " + blob_);
    const std::string header = snapshot_header(layout);
    write_(blob_, 0, header);
    int64_t offset = std::ssize(header);
    for (const auto& [name, shape] : layout) {
      offsets_[name] = offset;
      offset += stored_bytes(NumberType::f32, shape);
    }
  }

  TensorSet take(const std::string& name) const {
    if (before_.empty()) return zeros({{name, layout_.at(name)}});
    TensorSet one;
    one[name] = before_.at(name).decoded();
    return one;
  }

  void put(const TensorSet& one) const {
    for (const auto& [name, tensor] : one) write_(blob_, offsets_.at(name), bytes_of(tensor));
  }

 private:
  std::string blob_;
  const Layout& layout_;
  const PartWriter& write_;
  StoredTensors before_;
  std::map<std::string, int64_t> offsets_;
};

}  // namespace

std::string fold(const FoldInputs& inputs, int threads, const PartWriter& write,
                 const std::function<void(int64_t of_tensors)>& on_tensor_done) {
  if (inputs.deltas.empty()) fail("A fold needs a delta.");
  const Layout& trained = inputs.deltas.front().first.layout();
  for (const auto& [delta, share] : inputs.deltas) require_layout(delta.layout(), trained, "delta");
  const Layout all = layout_of(view_safetensors(inputs.weights));
  for (const auto& [name, shape] : trained) {
    if (!all.contains(name)) fail("The delta's tensor {} does not fit the weights.", printable(name));
  }
  const PassingSnapshot weights("weights", inputs.weights, all, write);
  const PassingSnapshot momentum("momentum", inputs.momentum, trained, write);
  const PassingSnapshot residual("residual", inputs.residual, trained, write);

  const auto step = [&](const std::string& name) {
    TensorSet mean = zeros({{name, trained.at(name)}});
    for (const auto& [delta, share] : inputs.deltas) delta.add_tensor_to(name, mean.at(name), share);
    OuterState state{momentum.take(name), residual.take(name)};
    std::string update = take_outer_step(state, mean, inputs.rate, inputs.momentum_share);
    momentum.put(state.momentum);
    residual.put(state.residual);
    return update;
  };
  std::vector<std::string> updates(all.size());
  for_each_index(all.size(), threads, [&](size_t at) {
    const std::string& name = std::next(all.begin(), static_cast<ptrdiff_t>(at))->first;
    if (trained.contains(name)) updates[at] = step(name);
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
