// Trains on rollouts with GRPO's loss (arXiv 2402.03300), averaged over all tokens of a step and without a KL term.
#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/sampling/rollout_rows.h"

namespace lullwork {
namespace {

// Clipping leaves the ratio of a token with a negative advantage unbounded, so one stale token could fill a step.
constexpr double max_importance_ratio = 3;

// Returns how many standard deviations the rollout's reward lies above the mean of its group.
double advantage_of(const RolloutRef& ref) {
  const auto count = static_cast<double>(ref.group->rollouts.size());
  double mean = 0;
  for (const Rollout& rollout : ref.group->rollouts) mean += rollout.reward / count;
  double squares = 0;
  for (const Rollout& rollout : ref.group->rollouts) squares += std::pow(rollout.reward - mean, 2);
  return (ref.rollout->reward - mean) / (std::sqrt(squares / std::max(1.0, count - 1)) + 1e-4);
}

// The gradient of -min(r A, clip(r) A) is that of the token's cross-entropy times r A, or zero where the clip holds.
float policy_weight(double advantage, double ratio, double clip) {
  const bool is_clipped = advantage > 0 ? ratio > 1 + clip : ratio < 1 - clip;
  return is_clipped ? 0 : static_cast<float>(advantage * std::min(ratio, max_importance_ratio));
}

void take_policy_step(DeviceModel& model, const PolicyGradientJob& job, std::span<const RolloutGroup* const> groups,
                      double rate_scale, const std::function<void()>& between_micro_batches) {
  std::vector<RolloutRef> rollouts;
  for (const RolloutGroup* const group : groups) {
    for (const Rollout& rollout : group->rollouts) rollouts.push_back({group, &rollout});
  }
  const RolloutRows packed = pack_rollouts(std::move(rollouts), job.model.shape.context);
  std::vector<double> advantages;
  std::vector<float> sampled_log_probs;
  for (const RolloutRef& ref : packed.order) {
    advantages.resize(advantages.size() + ref.rollout->ids.size(), advantage_of(ref));
    sampled_log_probs.insert(sampled_log_probs.end(), ref.rollout->log_probs.begin(), ref.rollout->log_probs.end());
  }
  const auto weight = [&](int64_t target, float loss) {
    return policy_weight(advantages[target], std::exp(-loss - sampled_log_probs[target]), job.clip);
  };
  model.take_step(packed.rows.tokens, rate_scale, between_micro_batches, {job.temperature, weight});
}

}  // namespace

JobOutput run(const PolicyGradientJob& job, const JobContext& context) {
  const std::vector<Rollouts> blobs = load_rollouts(job.rollouts, job.model.shape, context);
  std::vector<const RolloutGroup*> groups;
  for (const Rollouts& blob : blobs) {
    for (const RolloutGroup& group : blob.groups) groups.push_back(&group);
  }
  if (std::ssize(groups) < job.steps()) fail("The job has {} groups for its {} steps.", groups.size(), job.steps());
  Random(job.seed).shuffle(groups);

  const ModelWeights start = load_weights(job.model, context);
  DeviceModel model(context.device, with_separate_documents(job.model), start,
                    {.tensors = trained_layout(job.model.shape), .optimiser = job.optimiser});
  context.drop_read_pages();
  for (int64_t step = 0; step < job.steps(); ++step) {
    const int64_t first = step * std::ssize(groups) / job.steps();
    const int64_t end = (step + 1) * std::ssize(groups) / job.steps();
    take_policy_step(model, job, std::span(groups).subspan(first, end - first), job.rate_scales[step],
                     [&] { context.report_progress(step, job.steps()); });
    context.report_progress(step + 1, job.steps());
  }
  return {.blobs = {{"delta", model.delta_from(start.trainable)}}};
}

}  // namespace lullwork
