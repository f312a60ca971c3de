// Folds a round's deltas into an update, on the CPU. It holds one delta at a time, and five snapshots at most.
#include <ATen/Parallel.h>

#include <array>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/this_process.h"
#include "core/engine/engine.h"
#include "core/tensors/delta_codec.h"
#include "core/tensors/safetensors.h"
#include "core/tensors/update_chain.h"

namespace lullwork {
namespace {

TensorSet mean_delta(const FoldJob& job, const JobContext& context, int threads) {
  double tokens = 0;
  for (const WeightedDelta& delta : job.deltas) tokens += static_cast<double>(delta.tokens);
  TensorSet mean;
  int64_t done = 0;
  for (const WeightedDelta& delta : job.deltas) {
    const CodedDelta coded(context.read_blob(delta.blob));
    if (mean.empty()) mean = zeros(coded.layout());
    require_layout(coded.layout(), layout_of(mean), "delta");
    coded.add_to(mean, static_cast<float>(delta.scale * static_cast<double>(delta.tokens) / tokens), threads);
    context.release_blob(delta.blob);
    context.report_progress(++done, std::ssize(job.deltas));
  }
  return mean;
}

OuterState outer_state(const FoldJob& job, const JobContext& context, const Layout& layout, int threads) {
  const std::array hashes = {job.momentum_blob, job.residual_blob};
  std::vector<std::string_view> files;
  files.reserve(hashes.size());
  for (const std::optional<std::string>& hash : hashes) files.push_back(hash ? context.read_blob(*hash) : "");
  std::array<TensorSet, 2> sets;
  for_each_index(sets.size(), threads,
                 [&](size_t at) { sets.at(at) = hashes.at(at) ? decode_safetensors(files[at]) : zeros(layout); });
  for (const std::optional<std::string>& hash : hashes) {
    if (hash) context.release_blob(*hash);
  }
  return {std::move(sets[0]), std::move(sets[1])};
}

}  // namespace

JobOutput run(const FoldJob& job, const JobContext& context) {
  const int threads = at::get_num_threads();
  JobOutput output;
  {
    const TensorSet mean = mean_delta(job, context, threads);
    OuterState state = outer_state(job, context, layout_of(mean), threads);
    output.blobs["update"] =
        take_outer_step(state, mean, static_cast<float>(job.rate), static_cast<float>(job.momentum), threads);
    const std::array parts = {std::pair(&output.blobs["momentum"], &state.momentum),
                              std::pair(&output.blobs["residual"], &state.residual)};
    for_each_index(parts.size(), threads,
                   [&](size_t at) { *parts.at(at).first = encode_safetensors(*parts.at(at).second); });
  }
  give_back_free_memory();
  // The published update defines the model, so the owner reaches the new weights as any volunteer does.
  output.blobs["weights"] = apply_update(context.read_blob(job.weights), output.blobs["update"]);
  give_back_free_memory();
  return output;
}

}  // namespace lullwork
