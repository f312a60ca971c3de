#include "core/jobs/kinds/es_update_job.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {

Json EsUpdateJob::to_json() const {
  return {{"weights", weights}, {"seed", update.seed}, {"rate", update.rate}, {"scores", update.scores}};
}

EsUpdateJob EsUpdateJob::from_json(const Json& json) {
  EsUpdateJob job{
      hash_field(json, "weights"),
      {static_cast<uint64_t>(integer_field(json, "seed")), static_cast<float>(number_field(json, "rate", 0, 1000))}};
  std::vector<float>& scores = job.update.scores;
  for (const Json& score : array_field(json, "scores", 2 * max_noise_pairs))
    scores.push_back(static_cast<float>(as_number(score, "scores", -1e30, 1e30)));
  if (scores.empty() || scores.size() % 2 != 0) fail("An evolution-strategies update needs two scores for each pair.");
  return job;
}

}  // namespace lullwork
