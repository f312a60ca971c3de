#include "core/jobs/kinds/generate_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"

namespace lullwork {
Json GenerateJob::to_json() const {
  Json json = {{"model", model_to_json(model)}, {"prompt", prompt}, {"max_tokens", max_tokens},
               {"temperature", temperature},    {"seed", seed},     {"stop", stop}};
  if (top_p < 1) json["top_p"] = top_p;
  return json;
}

GenerateJob GenerateJob::from_json(const Json& json) {
  GenerateJob job{.model = routable_model_field(json),
                  .max_tokens = integer_field(json, "max_tokens", 1, max_generated_tokens),
                  .temperature = number_field(json, "temperature", 0, 100),
                  .seed = integer_field(json, "seed")};
  job.prompt = token_ids_field(json, "prompt", job.model.shape);
  job.stop = token_ids_field(json, "stop", job.model.shape);
  if (has_field(json, "top_p")) job.top_p = number_field(json, "top_p", 0, 1);
  if (job.prompt.empty()) fail("The prompt is empty.");
  return job;
}

}  // namespace lullwork
