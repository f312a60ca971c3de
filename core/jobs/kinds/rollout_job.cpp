#include "core/jobs/kinds/rollout_job.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/kinds/verify_job.h"
#include "core/tensors/files/rollouts.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

uint64_t noise_key(int64_t seed, int64_t prompt_number, int64_t sample_index, int64_t position) {
  uint64_t key = Random(seed).next();
  for (const int64_t part : {prompt_number, sample_index, position}) key = Random(key + part).next();
  return key;
}

Json RolloutJob::to_json() const {
  return {{"model", model_to_json(model)},
          {"prompts", rows_to_json(prompts)},
          {"first_number", first_number},
          {"samples", samples},
          {"max_tokens", max_tokens},
          {"temperature", temperature},
          {"seed", seed},
          {"stop", stop}};
}

RolloutJob RolloutJob::from_json(const Json& json) {
  RolloutJob job{.model = plain_model_field(json),
                 .prompts = rows_field(json, "prompts"),
                 .first_number = integer_field(json, "first_number"),
                 .samples = integer_field(json, "samples", 1, max_samples),
                 .temperature = number_field(json, "temperature", 0, 100),
                 .seed = integer_field(json, "seed")};
  job.max_tokens = integer_field(json, "max_tokens", 1, job.model.shape.context - 1);
  job.stop = token_ids_field(json, "stop", job.model.shape);
  if (job.rollouts() > max_rollout_tokens / job.max_tokens)
    fail("The job asks for {} answers of {} tokens, which is too many.", job.rollouts(), job.max_tokens);
  return job;
}

std::vector<InputLimit> RolloutJob::extra_input_limits() const {
  std::vector<InputLimit> limits;
  for (const Hash& shard : shards_of(prompts)) limits.push_back({"shard of prompts", shard, max_shard_bytes});
  return limits;
}

int64_t RolloutJob::extra_memory_bytes() const {
  return (8 * rollouts() * max_tokens) + (4 * row_count(prompts) * (model.shape.context - max_tokens));
}

ExpectedOutput RolloutJob::expected_output() const {
  return {.blob_sizes = {{"rollouts", max_rollouts_bytes(row_count(prompts), rollouts(), rollouts() * max_tokens)}},
          .may_be_smaller = true};
}

void RolloutJob::check_blobs(const JobOutput& output) const {
  const Rollouts result = decode_rollouts(output.blobs.at("rollouts"), model.shape.vocabulary);
  if (std::ssize(result.groups) != row_count(prompts))
    fail("The result answers {} prompts, and the unit has {}.", result.groups.size(), row_count(prompts));
  for (const RolloutGroup& group : result.groups) {
    // A result with prompts could equal a blob of the server's, which would then be deleted with that result.
    if (!group.prompt.empty()) fail("The result repeats a prompt, and may hold only answers.");
    if (std::ssize(group.rollouts) != samples)
      fail("A prompt has {} answers, and the unit asks for {}.", group.rollouts.size(), samples);
    for (const Rollout& rollout : group.rollouts) {
      const int64_t until_stop = std::ranges::find_first_of(rollout.ids, stop) - rollout.ids.begin() + 1;
      if (std::ssize(rollout.ids) != std::min(until_stop, max_tokens))
        fail("An answer does not end at its first stop token, or at the limit of {} tokens.", max_tokens);
    }
  }
}

double RolloutJob::cosine(const Fingerprint& claimed, const Fingerprint& replayed) {
  return claimed.norms.empty() ? 1 : VerifyJob::cosine(claimed, replayed);
}

Comparison RolloutJob::compare(const Fingerprint& /*claimed*/, const Fingerprint& replayed, MeasuredCosines cosines) {
  return judge_deviation(VerifyJob::deviation_in(replayed, 0), 1 - cosines.honest);
}

}  // namespace lullwork
