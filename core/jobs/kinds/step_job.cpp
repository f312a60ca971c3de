#include "core/jobs/kinds/step_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/job_json.h"

namespace lullwork {

std::string part_name(std::string_view first, int64_t part) {
  return part == 0 ? std::string(first) : formatted("{}.{}", first, part);
}

Json StepJob::to_json() const {
  Json terms = Json::array();
  for (const ScaledGradient& gradient : gradients)
    terms.push_back({{"blob", gradient.blob}, {"scale", gradient.scale}});
  return {{"shape", shape_to_json(shape)},  {"parts", parts},
          {"momentum_blob", momentum_blob}, {"squares_blob", exp_avg_sq_blob},
          {"residual_blob", residual_blob}, {"gradients", terms},
          {"rows", rows_to_json(rows)},     {"number", number},
          {"rate_scale", rate_scale},       {"optimiser", optimiser_to_json(optimiser)},
          {"codes_updates", codes_updates}};
}

StepJob StepJob::from_json(const Json& json) {
  StepJob job{.shape = shape_from_json(object_field(json, "shape")),
              .parts = hashes_field(json, "parts"),
              .momentum_blob = optional_hash_field(json, "momentum_blob"),
              .exp_avg_sq_blob = optional_hash_field(json, "squares_blob"),
              .residual_blob = optional_hash_field(json, "residual_blob"),
              .rows = rows_field(json),
              .number = integer_field(json, "number", 1),
              .rate_scale = number_field(json, "rate_scale", 0, 1),
              .optimiser = optimiser_field(json),
              .codes_updates = bool_field(json, "codes_updates")};
  for (const Json& gradient : array_field(json, "gradients", max_job_list))
    job.gradients.push_back({hash_field(gradient, "blob"), number_field(gradient, "scale", 0, 1)});
  if (job.parts.empty() || job.gradients.empty()) fail("The job names no weights, or no gradients.");
  return job;
}

BlobSet StepJob::inputs() const {
  BlobSet blobs = BlobSet::of(parts, momentum_blob, exp_avg_sq_blob, residual_blob, rows);
  for (const ScaledGradient& gradient : gradients) blobs.add(gradient.blob);
  return blobs;
}

}  // namespace lullwork
