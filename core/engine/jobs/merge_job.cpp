// Writes a blended model as a snapshot, one tensor at a time, on the CPU.
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {

JobOutput run(const MergeJob& job, const JobContext& context) {
  const Layout layout = model_layout(job.model.shape);
  int64_t offset = 0;
  int64_t parts = 0;
  stream_snapshot(layout, blended_tensor_maker(job.model, context), [&](std::string_view bytes) {
    context.write_part("weights", offset, bytes);
    offset += std::ssize(bytes);
    context.report_progress(parts++, std::ssize(layout));
  });
  return {};
}

}  // namespace lullwork
