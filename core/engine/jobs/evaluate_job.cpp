// Evaluates one model, or a set of experts with their router.
#include "core/engine/jobs/ensemble.h"
#include "core/engine/jobs/evaluation.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/preference_loss.h"
#include "core/engine/jobs/runners.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

DeviceModel model_to_evaluate(const EvaluateJob& job, const JobContext& context) {
  const ModelWeights weights = load_weights(job.model, context);
  if (!job.subtracted_delta) return {context.device, job.model, weights};
  TensorSet changed;
  for (const auto& [name, tensor] : weights.trainable) changed[name] = tensor.decoded();
  CodedDelta(context.read_blob(*job.subtracted_delta)).add_to(changed, -1);
  return {context.device, job.model, {view_of(changed), weights.frozen}};
}

// Returns the number of scored targets.
int64_t for_each_batch(const EvaluateJob& job, const DeviceModel& model, const JobContext& context,
                       const std::function<void(Batch)>& visit) {
  int64_t tokens = 0;
  int64_t rows_done = 0;
  for (const RowRange& range : job.rows) {
    const Shard rows = load_rows({range}, job.model.shape, context);
    for (const Batch batch : batches_of(rows, model)) {
      visit(batch);
      tokens += scored_targets(batch, job.model.shape);
      context.report_progress(rows_done += std::ssize(batch) / rows.row_length, row_count(job.rows));
    }
  }
  return tokens;
}

JobOutput evaluate_preferences(const EvaluateJob& job, DeviceModel& model, const JobContext& context) {
  Scores sums;
  double pairs = 0;
  const int64_t tokens = for_each_batch(job, model, context, [&](Batch batch) {
    const PreferenceBatch judged(model, batch, job.model.shape, job.preference_beta);
    sums["loss"] += judged.summed_loss();
    for (const double margin : judged.margins()) {
      sums["reward_margin"] += margin;
      sums["reward_accuracy"] += margin > 0 ? 1 : 0;
      ++pairs;
    }
  });
  if (pairs == 0) fail("The rows hold no pair of a chosen and a rejected answer.");
  for (auto& [name, sum] : sums) sum /= pairs;
  sums["tokens"] = static_cast<double>(tokens);
  return {.scores = sums};
}

JobOutput list_losses(const EvaluateJob& job, DeviceModel& model, const JobContext& context) {
  Tensor losses;
  double total = 0;
  const int64_t tokens = for_each_batch(job, model, context, [&](Batch batch) {
    for (const double loss :
         document_losses(model.token_losses(batch), scored_document_lengths(batch, job.model.shape))) {
      losses.values.push_back(static_cast<float>(loss));
      total += loss;
    }
  });
  losses.shape = {std::ssize(losses.values)};
  return {.blobs = {{"losses", encode_safetensors({{"losses", losses}})}}, .scores = mean_loss(total, tokens)};
}

}  // namespace

JobOutput run(const EvaluateJob& job, const JobContext& context) {
  if (job.model.routing) return {.scores = Ensemble(job.model, *job.model.routing, context).evaluate(job.rows)};
  DeviceModel model = model_to_evaluate(job, context);
  if (job.preference_beta > 0) return evaluate_preferences(job, model, context);
  if (job.lists_losses) return list_losses(job, model, context);
  return evaluate(model, job.model.shape, job.rows, context, job.counts_matches);
}

}  // namespace lullwork
