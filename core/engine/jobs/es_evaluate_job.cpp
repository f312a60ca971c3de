// Scores the perturbed models of evolution strategies, by forward passes alone.
#include <algorithm>
#include <cmath>

#include "core/engine/jobs/evaluation.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/updates/evolution_strategies.h"

namespace lullwork {
namespace {

// The score is rounded to five decimals, so that a result stays short.
double score_of(DeviceModel& model, const EsEvaluateJob& job, const Shard& rows,
                const std::function<void()>& after_batch) {
  const ModelShape& shape = job.model.shape;
  double loss = 0;
  ExactMatches matches;
  for (const Batch batch : batches_of(rows, model)) {
    if (job.counts_matches) {
      matches.count(model, batch, shape);
    } else {
      loss += model.summed_loss(batch);
    }
    after_batch();
  }
  const auto targets = static_cast<double>(std::max<int64_t>(1, scored_targets(rows.tokens, shape)));
  return std::round(1e5 * (job.counts_matches ? 1 - matches.fraction() : loss / targets)) / 1e5;
}

}  // namespace

JobOutput run(const EsEvaluateJob& job, const JobContext& context) {
  const ModelWeights weights = load_weights(job.model, context);
  const Shard rows = load_rows(job.rows, job.model.shape, context);
  // This model holds the frozen base, which all the perturbed adapters share.
  const auto base =
      job.model.shape.has_adapter() ? std::make_unique<DeviceModel>(context.device, job.model, weights) : nullptr;
  const int64_t count = 2 * std::ssize(job.pairs);
  JobOutput output;
  for (int64_t i = 0; i < count; ++i) {
    const TensorSet perturbed = make_all(layout_of(weights.trainable), [&](const std::string& name) {
      Tensor tensor = weights.trainable.at(name).decoded();
      add_noise(tensor, name, job.seed, job.pairs[i / 2], static_cast<float>(i % 2 == 0 ? job.sigma : -job.sigma));
      return tensor;
    });
    DeviceModel model =
        base ? DeviceModel(*base, view_of(perturbed))
             : DeviceModel(context.device, job.model, {.trainable = view_of(perturbed), .outlives_model = true});
    output.scores[std::to_string(i)] = score_of(model, job, rows, [&] { context.report_progress(i + 1, count); });
  }
  return output;
}

}  // namespace lullwork
