#include "core/engine/evaluate_job.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/engine/ensemble.h"
#include "core/engine/job_inputs.h"
#include "core/tensors/delta_codec.h"

namespace lullwork {
namespace {

DeviceModel model_to_measure(const EvaluateJob& job, const JobContext& context) {
  const ModelWeights weights = load_weights(job.model, context);
  if (!job.less_delta) return {context.device, job.model, weights};
  TensorSet changed;
  for (const auto& [name, tensor] : weights.trainable) changed[name] = tensor.decoded();
  CodedDelta(context.read_blob(*job.less_delta)).add_to(changed, -1);
  return {context.device, job.model, {view_of(changed), weights.frozen}};
}

// `choices` is (layers, experts), and every layer has made as many.
double least_load(const std::vector<double>& choices, const ModelShape& shape) {
  return std::ranges::min(choices) * static_cast<double>(shape.layers) / std::reduce(choices.begin(), choices.end());
}

}  // namespace

Scores mean_loss(double summed_loss, int64_t tokens) {
  if (tokens == 0) fail("The text has no token to predict: a document needs at least two.");
  return {{"loss", summed_loss / static_cast<double>(tokens)}, {"tokens", static_cast<double>(tokens)}};
}

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& all, const JobContext& context) {
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  std::vector<double> choices(shape.layers * shape.mixture.experts);
  for (const RowRange& range : all) {
    const Shard rows = load_rows({range}, shape, context);
    // Short batches keep the device's fp32 sum accurate.
    const int64_t batch_rows = model.rows_at_once();
    for (int64_t first = 0; first < rows.rows(); first += batch_rows) {
      const int64_t count = std::min(batch_rows, rows.rows() - first);
      const Batch batch = Batch(rows.tokens).subspan(first * rows.row_length, count * rows.row_length);
      loss += model.summed_loss(batch);
      tokens += scored_targets(batch, shape);
      std::ranges::transform(choices, model.expert_choices().values, choices.begin(), std::plus());
      rows_done += count;
      context.report_progress(rows_done, row_count(all));
    }
  }
  JobOutput output{.scores = mean_loss(loss, tokens)};
  if (shape.is_mixture()) output.scores["least_load"] = least_load(choices, shape);
  return output;
}

JobOutput run(const EvaluateJob& job, const JobContext& context) {
  if (job.model.routing) return {.scores = Ensemble(job.model, *job.model.routing, context).evaluate(job.rows)};
  DeviceModel model = model_to_measure(job, context);
  return evaluate(model, job.model.shape, job.rows, context);
}

}  // namespace lullwork
