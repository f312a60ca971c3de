// Measures how far rollouts deviate from what the model and their seeds give.
#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/engine/jobs/evaluation.h"
#include "core/engine/jobs/job_inputs.h"
#include "core/engine/jobs/runners.h"
#include "core/engine/sampling/rollout_rows.h"
#include "core/engine/sampling/token_draws.h"

namespace lullwork {
namespace {

// A Claim is what one token of a rollout says of itself.
struct Claim {
  size_t blob = 0;
  float log_prob = 0;
  uint64_t noise_key = 0;
};

class DeviationMeter {
 public:
  DeviationMeter(size_t blobs, double temperature)
      : deviations_(blobs), logit_scale_(temperature > 0 ? std::min(temperature, 1.0) : 1) {}

  void add(const Claim& claim, const TokenDraw& draw) {
    // A stored log-probability is cut off at this value.
    const double log_prob = std::max(draw.log_prob, -64.0F) * logit_scale_;
    RolloutDeviation& deviation = deviations_[claim.blob];
    deviation.tokens += 1;
    deviation.worst_gap = std::max<double>(deviation.worst_gap, draw.gap);
    deviation.summed_gap += draw.gap;
    deviation.log_prob_error += std::pow((claim.log_prob * logit_scale_) - log_prob, 2);
    ++tokens_;
    const uint64_t signs = Random(claim.noise_key).next();
    for (size_t i = 0; i < PassSketches::size; ++i) {
      const double sign = ((signs >> i) & 1) != 0 ? 1 : -1;
      sketches_.log_probs.at(i) += sign * log_prob;
      sketches_.log_sums.at(i) += sign * draw.log_sum;
    }
  }

  Scores finish() {
    for (RolloutDeviation& deviation : deviations_)
      deviation.log_prob_error = std::sqrt(deviation.log_prob_error / deviation.tokens);
    for (auto* const sketch : {&sketches_.log_probs, &sketches_.log_sums}) {
      for (double& sum : *sketch) sum /= std::sqrt(static_cast<double>(tokens_));
    }
    return VerifyJob::scores_for(deviations_, sketches_);
  }

 private:
  std::vector<RolloutDeviation> deviations_;
  // A low temperature magnifies the rounding errors of the logits, and this factor undoes that.
  double logit_scale_;
  PassSketches sketches_;
  uint64_t tokens_ = 0;
};

}  // namespace

JobOutput run(const VerifyJob& job, const JobContext& context) {
  const std::vector<Rollouts> blobs = load_rollouts(job.rollouts, job.model.shape, context);
  std::vector<RolloutRef> all;
  for (size_t blob = 0; blob < blobs.size(); ++blob) {
    for (const RolloutGroup& group : blobs[blob].groups) {
      for (const Rollout& rollout : group.rollouts) all.push_back({&group, &rollout, blob});
    }
  }
  const RolloutRows packed = pack_rollouts(std::move(all), job.model.shape.context);
  std::vector<Claim> claims;
  std::vector<uint64_t> keys;
  for (const auto& [group, rollout, blob] : packed.order) {
    for (int64_t i = 0; i < std::ssize(rollout->ids); ++i) {
      keys.push_back(noise_key(job.seed, group->number, rollout->index, i));
      claims.push_back({blob, rollout->log_probs[i], keys.back()});
    }
  }

  const DeviceModel model = model_for_inference(with_separate_documents(job.model), context);
  DeviationMeter meter(blobs.size(), job.temperature);
  size_t done = 0;
  for (const Batch batch : batches_of(packed.rows, model)) {
    const auto [hidden, targets] = model.hidden_before_targets(batch);
    for (const TokenDraw& draw :
         draw_tokens(model, hidden, std::span(keys).subspan(done, targets.count()), job.temperature, targets))
      meter.add(claims[done++], draw);
    context.report_progress(static_cast<int64_t>(done), std::ssize(claims));
  }
  return {.scores = meter.finish()};
}

}  // namespace lullwork
