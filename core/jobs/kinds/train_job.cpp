#include "core/jobs/kinds/train_job.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "core/base/error.h"
#include "core/jobs/delta_results.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/split_job.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/token_counts.h"

namespace lullwork {
namespace {

constexpr size_t max_train_steps = 1000;

}  // namespace

Json TrainJob::to_json() const {
  Json json = {{"model", model_to_json(model)}, {"trainable", trainable},
               {"rows", rows_to_json(rows)},    {"seed", seed},
               {"rate_scales", rate_scales},    {"optimiser", optimiser_to_json(optimiser)}};
  if (!split.empty()) json["split"] = split;
  if (delta_bits != 2) json["delta_bits"] = delta_bits;
  if (token_counts) json["token_counts"] = *token_counts;
  if (preference_beta > 0) json["preference_beta"] = preference_beta;
  return json;
}

TrainJob TrainJob::from_json(const Json& json) {
  TrainJob job{.model = model_field(json),
               .rows = rows_field(json),
               .rate_scales = rate_scales_field(json, max_train_steps),
               .optimiser = optimiser_field(json)};
  require_even_steps(job.rows, job.steps());
  job.seed = integer_field(json, "seed");
  job.trainable = trainable_field(json);
  if (has_field(json, "delta_bits")) job.delta_bits = integer_field(json, "delta_bits", 1, 2);
  job.token_counts = token_counts_field(json, job.optimiser);
  job.preference_beta = preference_beta_field(json, job.model);
  if (job.trained_layout().empty()) fail("The job trains no tensor of its model.");
  if (!has_field(json, "split")) return job;
  const int64_t rows_per_step = row_count(job.rows) / job.steps();
  for (const Json& part : array_field(json, "split", max_split))
    job.split.push_back(as_integer(part, "split", 1, rows_per_step));
  if (std::reduce(job.split.begin(), job.split.end()) != rows_per_step)
    fail("The job's split does not add up to its {} rows a step.", rows_per_step);
  return job;
}

std::vector<InputLimit> TrainJob::extra_input_limits() const {
  if (!token_counts) return {};
  return {{"table of token counts", *token_counts, max_token_counts_bytes(model.shape.vocabulary)}};
}

ExpectedOutput TrainJob::expected_output() const {
  return {.blob_sizes = {{"delta", coded_size(trained_layout(), delta_bits)}}, .scores = {"loss"}};
}

void TrainJob::check_blobs(const JobOutput& output) const { check_delta(output, trained_layout()); }

ScreeningRule TrainJob::screening() const {
  // Honest deltas can be very similar while most tensors are frozen. A head alone, for example, has one best answer.
  const bool trains_all = trainable == ModelPartition().trainable;
  return {summed_learning_rates(rate_scales, optimiser), trains_all ? 0.95 : 0.995};
}

Fingerprint TrainJob::fingerprint(const JobOutput& output, uint64_t secret) {
  return fingerprint_of_delta(output, secret);
}

double TrainJob::cosine(const Fingerprint& claimed, const Fingerprint& replayed) {
  return cosine_similarity(claimed.sketch, replayed.sketch);
}

Comparison TrainJob::compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) const {
  return compare_deltas(claimed, replayed, cosines, steps());
}

}  // namespace lullwork
