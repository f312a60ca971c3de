#include "core/jobs/kinds/policy_gradient_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {

Json PolicyGradientJob::to_json() const {
  return {{"model", model_to_json(model)},
          {"rollouts", rollouts.to_json()},
          {"seed", seed},
          {"rate_scales", rate_scales},
          {"optimiser", optimiser_to_json(optimiser)},
          {"temperature", temperature},
          {"clip", clip}};
}

PolicyGradientJob PolicyGradientJob::from_json(const Json& json) {
  PolicyGradientJob job{.model = plain_model_field(json),
                        .rollouts = RolloutSet::from_json(object_field(json, "rollouts"), max_policy_blobs),
                        .seed = integer_field(json, "seed"),
                        .rate_scales = rate_scales_field(json, 1000),
                        .optimiser = optimiser_field(json),
                        .temperature = number_field(json, "temperature", 0.01, 100),
                        .clip = number_field(json, "clip", 0, 1)};
  if (job.rate_scales.empty()) fail("The job has no step.");
  if (job.optimiser.table_rate > 0) fail("A job of this kind takes no linear steps.");
  return job;
}

ExpectedOutput PolicyGradientJob::expected_output() const {
  return {.blob_sizes = {{"delta", coded_size(trained_layout(model.shape))}}};
}

}  // namespace lullwork
