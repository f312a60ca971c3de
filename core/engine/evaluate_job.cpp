#include "core/engine/evaluate_job.h"

#include "core/base/error.h"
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

}  // namespace

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& all, const JobContext& context) {
  double loss = 0;
  int64_t tokens = 0;
  int64_t rows_done = 0;
  for (const RowRange& range : all) {
    const Shard rows = load_rows({range}, shape, context);
    // Short batches keep the device's fp32 sum accurate.
    const int64_t batch_rows = model.rows_at_once();
    for (int64_t first = 0; first < rows.rows(); first += batch_rows) {
      const int64_t count = std::min(batch_rows, rows.rows() - first);
      const Batch batch = Batch(rows.tokens).subspan(first * rows.row_length, count * rows.row_length);
      loss += model.summed_loss(batch);
      tokens += scored_targets(batch, shape);
      rows_done += count;
      context.report_progress(rows_done, row_count(all));
    }
  }
  if (tokens == 0) fail("The text has no token to predict: a document needs at least two.");
  return {.scores = {{"loss", loss / static_cast<double>(tokens)}, {"tokens", static_cast<double>(tokens)}}};
}

JobOutput run(const EvaluateJob& job, const JobContext& context) {
  DeviceModel model = model_to_measure(job, context);
  return evaluate(model, job.model.shape, job.rows, context);
}

}  // namespace lullwork
