// Returns a model's logits and gradients on one batch, for the self-test and the oracles.
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/preference_loss.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/model/device_model.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {

JobOutput run(const InspectJob& job, const JobContext& context) {
  const Shard rows = load_rows(job.rows, job.model.shape, context);
  DeviceModel model(context.device, job.model, load_weights(job.model, context), {trained_layout(job.model.shape)});
  const TensorSet gradients = model.gradients(
      rows.tokens, job.preference_beta > 0
                       ? PreferenceBatch(model, rows.tokens, job.model.shape, job.preference_beta).loss_weights()
                       : LossWeights());
  return {.blobs = {{"logits", encode_safetensors({{"logits", model.logits(rows.tokens)}})},
                    {"gradients", encode_safetensors(gradients)}},
          .scores = {{"loss", model.summed_training_loss()}}};
}

}  // namespace lullwork
