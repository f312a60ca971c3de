// Samples a unit's answers, in as large a batch as the device has memory for.
#include <algorithm>

#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/sampling/batch_sampler.h"

namespace lullwork {
namespace {

std::vector<RolloutGroup> load_prompts(const RolloutJob& job, const JobContext& context) {
  std::vector<RolloutGroup> groups;
  for (const RowRange& range : job.prompts) {
    const Rollouts shard = decode_rollouts(context.read_blob(range.shard), job.model.shape.vocabulary);
    if (range.first + range.count > std::ssize(shard.groups))
      fail("Shard {} has {} prompts, and the job asks for {}.", range.shard, shard.groups.size(),
           range.first + range.count);
    for (const RolloutGroup& group : std::span(shard.groups).subspan(range.first, range.count)) {
      if (group.prompt.empty() || std::ssize(group.prompt) + job.max_tokens > job.model.shape.context)
        fail("A prompt of {} tokens leaves no room for an answer of {}.", group.prompt.size(), job.max_tokens);
      groups.push_back({job.first_number + std::ssize(groups), group.prompt});
    }
  }
  return groups;
}

}  // namespace

JobOutput run(const RolloutJob& job, const JobContext& context) {
  Rollouts result{.groups = load_prompts(job, context)};
  int64_t longest_prompt = 0;
  for (const RolloutGroup& group : result.groups) longest_prompt = std::max(longest_prompt, std::ssize(group.prompt));
  const DeviceModel model = model_for_inference(job.model, context);
  context.drop_read_pages();
  for (int64_t batch_size = sampling_batch_size(context.device, job, longest_prompt);; batch_size /= 2) {
    try {
      model.backend().guarded([&] { sample_rollouts(model, job, result.groups, batch_size, context.report_progress); });
      break;
    } catch (const OutOfDeviceMemory&) {
      if (batch_size == 1) throw;
    }
  }
  for (RolloutGroup& group : result.groups) group.prompt.clear();
  return {.blobs = {{"rollouts", encode_rollouts(result)}}};
}

}  // namespace lullwork
