// Evaluates one model, or a set of experts with their router.
#include "core/engine/jobs/ensemble.h"
#include "core/engine/jobs/evaluation.h"
#include "core/engine/jobs/job_inputs.h"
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

}  // namespace

JobOutput run(const EvaluateJob& job, const JobContext& context) {
  if (job.model.routing) return {.scores = Ensemble(job.model, *job.model.routing, context).evaluate(job.rows)};
  DeviceModel model = model_to_evaluate(job, context);
  return evaluate(model, job.model.shape, job.rows, context, job.counts_matches);
}

}  // namespace lullwork
