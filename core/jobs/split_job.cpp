#include "core/jobs/split_job.h"

#include <numeric>

#include "core/tensors/updates/aggregate.h"

namespace lullwork {

std::vector<TrainJob> split_into_parts(const TrainJob& job) {
  std::vector<TrainJob> parts;
  int64_t first = 0;
  for (const int64_t rows : job.split) {
    TrainJob part = job;
    part.split.clear();
    part.rows.clear();
    append_rows(part.rows, job.rows, first, rows * job.steps());
    part.seed += std::ssize(parts);
    first += rows * job.steps();
    // Only the joined delta travels, so the parts lose no more than they must.
    part.delta_bits = 2;
    parts.push_back(std::move(part));
  }
  return parts;
}

JobOutput join_part_outputs(const TrainJob& job, const std::vector<JobOutput>& parts) {
  const auto total_rows = static_cast<double>(std::reduce(job.split.begin(), job.split.end()));
  std::vector<AggregateTerm> deltas;
  double loss = 0;
  for (const JobOutput& part : parts) {
    const double fraction = static_cast<double>(job.split.at(deltas.size())) / total_rows;
    deltas.push_back({CodedDelta(part.blobs.at("delta")), fraction});
    if (!part.scores.contains("loss")) fail<NotFinite>("The loss is not finite: training has diverged.");
    loss += fraction * part.scores.at("loss");
  }
  std::vector<std::string> coded;
  for (const auto& [name, shape] : job.trained_layout())
    coded.push_back(encode_delta(weighted_mean(deltas, name, shape), job.delta_bits));
  JobOutput output{.blobs = {{"delta", join_deltas(coded, job.delta_bits)}}, .scores = parts.at(0).scores};
  output.scores["loss"] = loss;
  return output;
}

}  // namespace lullwork
