#include "core/jobs/kinds/aggregate_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/job_json.h"

namespace lullwork {

Json AggregateJob::to_json() const {
  Json terms = Json::array();
  for (const WeightedDelta& delta : deltas)
    terms.push_back({{"blob", delta.blob}, {"tokens", delta.tokens}, {"scale", delta.scale}});
  return {{"weights", weights}, {"momentum_blob", momentum_blob}, {"residual_blob", residual_blob}, {"deltas", terms},
          {"rate", rate},       {"momentum", momentum},           {"keeps_state", keeps_state}};
}

AggregateJob AggregateJob::from_json(const Json& json) {
  AggregateJob job{.weights = hash_field(json, "weights"),
                   .momentum_blob = optional_hash_field(json, "momentum_blob"),
                   .residual_blob = optional_hash_field(json, "residual_blob"),
                   .rate = number_field(json, "rate", 0, 10),
                   .momentum = number_field(json, "momentum", 0, 0.9999),
                   .keeps_state = flag_field(json, "keeps_state", true)};
  for (const Json& delta : array_field(json, "deltas", max_job_list)) {
    job.deltas.push_back(
        {hash_field(delta, "blob"), integer_field(delta, "tokens", 1), number_field(delta, "scale", 0, 1)});
  }
  if (job.deltas.empty()) fail("The job names no deltas.");
  return job;
}

BlobSet AggregateJob::inputs() const {
  BlobSet blobs = BlobSet::of(weights, momentum_blob, residual_blob);
  for (const WeightedDelta& delta : deltas) blobs.add(delta.blob);
  return blobs;
}

}  // namespace lullwork
