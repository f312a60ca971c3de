// Generates answers to many prompts at once. A prompt passes through the model once, and all its answers share its
// keys and values. An answer that ends makes room for one that waits (continuous batching).
#pragma once

#include "core/engine/model/device_model.h"
#include "core/jobs/kinds/rollout_job.h"
#include "core/tensors/files/rollouts.h"

namespace lullwork {

// Returns how many answers of this job the device generates at once, given the memory that is free now.
int64_t sampling_batch_size(const Device& device, const RolloutJob& job, int64_t longest_prompt);

// Gives each group its `job.samples` rollouts. The groups must have their numbers and prompts, and each prompt must
// leave room in the context for `job.max_tokens`. `report_progress` is called after every step.
void sample_rollouts(const DeviceModel& model, const RolloutJob& job, std::vector<RolloutGroup>& groups,
                     int64_t batch_size, const std::function<void(int64_t done, int64_t total)>& report_progress);

}  // namespace lullwork
