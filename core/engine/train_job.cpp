// Runs one unit of training and codes its delta.
#include <numeric>

#include "core/base/random.h"
#include "core/engine/checkpoint.h"
#include "core/engine/job_inputs.h"
#include "core/tensors/delta_codec.h"

namespace lullwork {

JobOutput run(const TrainJob& job, const JobContext& context) {
  const ModelWeights start = load_weights(job.model, context);
  const Shard rows = load_rows(job.rows, job.model.shape, context);
  std::vector<int64_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(job.seed).shuffle(order);

  DeviceModel model(context.device, job.model, start);
  model.start_training(job.trained_layout(), job.optimiser);
  const int64_t rows_per_step = rows.rows() / job.steps();
  Checkpoints checkpoints(context.checkpoint, job, model);
  for (int64_t step = checkpoints.resume(); step < job.steps(); ++step) {
    std::vector<Token> batch;
    for (const int64_t index : std::span(order).subspan(step * rows_per_step, rows_per_step)) {
      batch.insert(batch.end(), rows.row(index).begin(), rows.row(index).end());
    }
    model.compute_gradients(batch, [&] { context.report_progress(step, job.steps()); });
    model.step(job.rate_scales[step]);
    checkpoints.save_if_due(step + 1);
    context.report_progress(step + 1, job.steps());
  }

  TensorSet delta = model.trained_weights();
  for (auto& [name, tensor] : delta) {
    const std::vector<float>& before = start.trainable.at(name).values;
    for (size_t at = 0; at < before.size(); ++at) tensor.values[at] = before[at] - tensor.values[at];
  }
  return {.blobs = {{"delta", encode_delta(delta)}},
          .scores = {{"loss", model.summed_training_loss() / static_cast<double>(job.steps())}}};
}

}  // namespace lullwork
