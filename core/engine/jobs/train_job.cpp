// Runs one unit of training and codes its delta.
#include <numeric>

#include "core/base/random.h"
#include "core/engine/jobs/checkpoint.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/preference_loss.h"
#include "core/engine/jobs/runners.h"
#include "core/jobs/split_job.h"

namespace lullwork {
namespace {

JobOutput run_parts_in_turn(const TrainJob& job, const JobContext& context) {
  std::vector<JobOutput> outputs;
  JobContext part_context = context;
  // A checkpoint could hold only the last part's state, so a split job saves none.
  part_context.checkpoint.reset();
  part_context.report_progress = [&](int64_t done, int64_t steps) {
    context.report_progress((std::ssize(outputs) * steps) + done, std::ssize(job.split) * steps);
  };
  for (const TrainJob& part : split_into_parts(job)) outputs.push_back(run(part, part_context));
  return join_part_outputs(job, outputs);
}

}  // namespace

JobOutput run(const TrainJob& job, const JobContext& context) {
  if (!job.split.empty()) return run_parts_in_turn(job, context);
  const ModelWeights start = load_weights(job.model, context);
  const Shard rows = load_rows(job.rows, job.model.shape, context);
  std::vector<int64_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(job.seed).shuffle(order);

  DeviceModel model(context.device, job.model, start,
                    {.tensors = job.trained_layout(),
                     .optimiser = job.optimiser,
                     .token_counts = load_token_counts(job.token_counts, job.model.shape, context)});
  context.drop_read_pages();
  const int64_t rows_per_step = rows.rows() / job.steps();
  Checkpointer checkpointer(context.checkpoint, job, model);
  for (int64_t step = checkpointer.resume(); step < job.steps(); ++step) {
    std::vector<Token> batch;
    for (const int64_t index : std::span(order).subspan(step * rows_per_step, rows_per_step)) {
      batch.insert(batch.end(), rows.row(index).begin(), rows.row(index).end());
    }
    const auto stay_alive = [&] { context.report_progress(step, job.steps()); };
    model.take_step(batch, job.rate_scales[step], stay_alive,
                    job.preference_beta > 0
                        ? PreferenceBatch(model, batch, job.model.shape, job.preference_beta, stay_alive).loss_weights()
                        : LossWeights());
    checkpointer.save_if_due(step + 1);
    context.report_progress(step + 1, job.steps());
  }

  JobOutput output{.blobs = {{"delta", model.delta_from(start.trainable, job.delta_bits)}},
                   .scores = {{"loss", model.summed_training_loss() / static_cast<double>(job.steps())}}};
  if (const std::optional<double> norm = model.last_gradient_norm()) output.scores["gradient_norm"] = *norm;
  return output;
}

}  // namespace lullwork
