// Scores a model under each of some noises, by forward passes alone.
#include <cmath>

#include "core/engine/jobs/evaluate_job.h"
#include "core/engine/jobs/job_inputs.h"

namespace lullwork {
namespace {

// Five decimals, so that a result stays short.
double score_of(DeviceModel& model, const EsEvaluateJob& job, const Shard& rows, const std::function<void()>& between) {
  const ModelShape& shape = job.model.shape;
  double loss = 0;
  Matches matches;
  for (const Batch batch : batches_of(rows, model)) {
    if (job.counts_matches) {
      matches.count(model, batch, shape);
    } else {
      loss += model.summed_loss(batch);
    }
    between();
  }
  const auto targets = static_cast<double>(std::max<int64_t>(1, scored_targets(rows.tokens, shape)));
  return std::round(1e5 * (job.counts_matches ? 1 - matches.share() : loss / targets)) / 1e5;
}

}  // namespace

JobOutput run(const EsEvaluateJob& job, const JobContext& context) {
  const ModelWeights weights = load_weights(job.model, context);
  const Shard rows = load_rows(job.rows, job.model.shape, context);
  // It holds the frozen base, which all the noisy adapters share.
  const auto base =
      job.model.shape.has_adapter() ? std::make_unique<DeviceModel>(context.device, job.model, weights) : nullptr;
  const int64_t count = 2 * std::ssize(job.pairs);
  JobOutput output;
  for (int64_t at = 0; at < count; ++at) {
    const TensorSet noisy = make_all(layout_of(weights.trainable), [&](const std::string& name) {
      Tensor tensor = weights.trainable.at(name).decoded();
      add_noise(tensor, name, job.seed, job.pairs[at / 2], static_cast<float>(at % 2 == 0 ? job.sigma : -job.sigma));
      return tensor;
    });
    DeviceModel model = base ? DeviceModel(*base, view_of(noisy))
                             : DeviceModel(context.device, job.model, {.trainable = view_of(noisy), .lasting = true});
    output.scores[std::to_string(at)] = score_of(model, job, rows, [&] { context.report_progress(at + 1, count); });
  }
  return output;
}

}  // namespace lullwork
