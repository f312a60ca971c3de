// Folds a round's deltas into an update, on the CPU and one delta at a time.
#include <utility>

#include "core/engine/engine.h"
#include "core/tensors/delta_codec.h"
#include "core/tensors/safetensors.h"
#include "core/tensors/update_chain.h"

namespace lullwork {
namespace {

TensorSet mean_delta(const FoldJob& job, const JobContext& context) {
  double tokens = 0;
  for (const WeightedDelta& delta : job.deltas) tokens += static_cast<double>(delta.tokens);
  TensorSet mean;
  int64_t done = 0;
  for (const WeightedDelta& delta : job.deltas) {
    const CodedDelta coded(context.read_blob(delta.blob));
    if (mean.empty()) mean = zeros(coded.layout());
    require_layout(coded.layout(), layout_of(mean), "delta");
    coded.add_to(mean, static_cast<float>(delta.scale * static_cast<double>(delta.tokens) / tokens));
    context.report_progress(++done, std::ssize(job.deltas));
  }
  return mean;
}

}  // namespace

JobOutput run(const FoldJob& job, const JobContext& context) {
  JobOutput output;
  {
    const TensorSet mean = mean_delta(job, context);
    const auto load = [&](const std::optional<std::string>& hash) {
      return hash ? decode_safetensors(context.read_blob(*hash)) : zeros(layout_of(mean));
    };
    OuterState state{load(job.momentum_blob), load(job.residual_blob)};
    output.blobs["update"] =
        take_outer_step(state, mean, static_cast<float>(job.rate), static_cast<float>(job.momentum));
    output.blobs["momentum"] = encode_safetensors(std::exchange(state.momentum, {}));
    output.blobs["residual"] = encode_safetensors(std::exchange(state.residual, {}));
  }
  // The published update defines the model, so the owner reaches the new weights as any volunteer does.
  output.blobs["weights"] = apply_update(context.read_blob(job.weights), output.blobs["update"]);
  return output;
}

}  // namespace lullwork
