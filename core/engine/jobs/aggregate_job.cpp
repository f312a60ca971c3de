// Folds a round's deltas into an update, on the CPU.
#include <algorithm>
#include <mutex>

#include "core/base/process/this_process.h"
#include "core/engine/engine.h"
#include "core/tensors/updates/aggregate.h"

namespace lullwork {
namespace {

// With more, the disk is the limit.
constexpr int most_threads = 4;

}  // namespace

JobOutput run(const AggregateJob& job, const JobContext& context) {
  const auto read_any = [&](const std::optional<std::string>& hash) { return hash ? context.read_blob(*hash) : ""; };
  AggregateInputs inputs{.weights = context.read_blob(job.weights),
                    .momentum = read_any(job.momentum_blob),
                    .residual = read_any(job.residual_blob),
                    .rate = static_cast<float>(job.rate),
                    .momentum_share = static_cast<float>(job.momentum)};
  for (const WeightedDelta& delta : job.deltas)
    inputs.deltas.push_back(
        {CodedDelta(context.read_blob(delta.blob)), static_cast<double>(delta.tokens), delta.scale});
  std::mutex reporting;
  int64_t done = 0;
  JobOutput output;
  // Whatever the back end may use, since the whole crowd waits for it.
  const int threads = std::min(usable_cores(), most_threads);
  const auto write = [&](const std::string& blob, int64_t offset, std::string_view bytes) {
    if (job.keeps_state || blob == "weights") context.write_part(blob, offset, bytes);
  };
  output.blobs["update"] = fold(inputs, threads, write, [&](int64_t tensors) {
    const std::scoped_lock lock(reporting);
    context.drop_read_pages();
    context.report_progress(++done, tensors);
  });
  return output;
}

}  // namespace lullwork
