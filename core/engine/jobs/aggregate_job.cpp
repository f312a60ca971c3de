// Aggregates a round's deltas into an update, on the CPU.
#include <algorithm>
#include <mutex>

#include "core/base/process/this_process.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/tensors/updates/aggregate.h"

namespace lullwork {
namespace {

// With more threads, the disk is the limit.
constexpr int max_aggregation_threads = 4;

}  // namespace

JobOutput run(const AggregateJob& job, const JobContext& context) {
  AggregateInputs inputs{.weights = context.read_blob(job.weights),
                         .momentum = read_optional_blob(job.momentum_blob, context),
                         .residual = read_optional_blob(job.residual_blob, context),
                         .rate = static_cast<float>(job.rate),
                         .momentum_coefficient = static_cast<float>(job.momentum)};
  for (const WeightedDelta& delta : job.deltas)
    inputs.deltas.push_back(
        {CodedDelta(context.read_blob(delta.blob)), static_cast<double>(delta.tokens), delta.scale});
  std::mutex progress_mutex;
  int64_t done = 0;
  JobOutput output;
  // The trainer's own thread limit is ignored here, because all volunteers wait for the aggregation.
  const int threads = std::min(usable_cores(), max_aggregation_threads);
  const auto write = [&](const std::string& blob, int64_t offset, std::string_view bytes) {
    if (job.keeps_state || blob == "weights") context.write_part(blob, offset, bytes);
  };
  output.blobs["update"] = aggregate(inputs, threads, write, [&](int64_t tensors) {
    const std::scoped_lock lock(progress_mutex);
    context.drop_read_pages();
    context.report_progress(++done, tensors);
  });
  return output;
}

}  // namespace lullwork
