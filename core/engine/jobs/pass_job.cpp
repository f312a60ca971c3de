// Takes rows through a stage of a model, or through all of it, and packs the activations or gradients that result.
#include <algorithm>

#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {

JobOutput run(const PassJob& job, const JobContext& context) {
  const auto unpack = [&](const std::optional<Hash>& hash) {
    if (!hash) return Tensor();
    const PackedTensors packed(context.read_blob(*hash));
    require_layout(packed.layout(), job.stream_layout(), "stream");
    return packed.tensor("stream");
  };
  const Tensor input = unpack(job.activations);
  const Tensor output_gradient = unpack(job.output_gradient);
  const ModelShape& shape = job.model.shape;
  const Shard rows = load_rows(job.rows, shape, context);
  DeviceModel model(context.device, job.model, load_weights(job.model, context),
                    {.tensors = trained_layout(shape, job.partition()), .is_stage = true});
  context.drop_read_pages();

  int64_t rows_begun = 0;
  StageResult result = model.run_stage(
      {rows.tokens, job.backward, job.activations ? &input : nullptr, job.output_gradient ? &output_gradient : nullptr},
      [&] {
        context.report_progress(std::min(rows_begun, rows.rows()), rows.rows());
        rows_begun += model.micro_batch_rows();
      });
  const auto tensor_named = [&](const std::string& name) {
    return name == "stream" ? Tensor{job.stream_layout().at(name), std::move(result.stream)}
                            : model.stage_gradient(name);
  };
  JobOutput output;
  for (const auto& [name, layout] : job.output_layouts()) output.blobs[name] = pack(layout, tensor_named, job.bits);
  if (job.is_last())
    output.scores["loss"] =
        result.summed_loss / static_cast<double>(std::max<int64_t>(1, scored_targets(rows.tokens, shape)));
  context.report_progress(1, 1);
  return output;
}

}  // namespace lullwork
