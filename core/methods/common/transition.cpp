#include "core/methods/common/transition.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text/text.h"
#include "core/methods/common/sample.h"
#include "core/methods/common/unit_time.h"

namespace lullwork {

EvaluateJob evaluation_of(ModelRef model, const Rows& rows, int64_t max_rows) {
  EvaluateJob job{std::move(model)};
  append_rows(job.rows, rows, 0, std::min(max_rows, row_count(rows)));
  return job;
}

double loss_in(const OwnerJobDone& done) {
  return done.scores.contains("loss") ? std::min(done.scores.at("loss"), diverged_loss) : diverged_loss;
}

uint64_t Transition::random_for(int64_t index) const {
  return Random((static_cast<uint64_t>(config.seed) << 32) ^ index).next();
}

void Transition::refuse_as_too_slow(double speed, int64_t fewest_tokens) {
  decision.too_slow = true;
  decision.reason = formatted(
      "This device trains {:.1f} tokens a second, and needs {:.1f} to finish the smallest unit in ten minutes.", speed,
      static_cast<double>(fewest_tokens) / max_unit_seconds);
}

void Transition::queue(const JobTag& tag, Job job) { decision.jobs.push_back({tag.text(), std::move(job)}); }

bool Transition::pause_if_diverged(const OwnerJobDone& aggregation) {
  if (!aggregation.blobs.empty()) return false;
  decision.divergence = "The round's update is not finite.";
  return true;
}

EvaluateJob Transition::evaluation(ModelRef model, const Rows& rows, int64_t max_rows) const {
  EvaluateJob job = evaluation_of(std::move(model), rows, max_rows);
  job.preference_beta = config.preference_beta;
  return job;
}

void Transition::queue_curve_point(const JobTag& tag, ModelRef model) {
  queue(tag, evaluation(std::move(model), config.held_out, config.recipe.sample_rows));
}

void Transition::queue_full_evaluation(ModelRef model, int64_t round, int64_t tokens) {
  queue({tags::full_evaluation, {round, tokens}}, evaluation(std::move(model), config.held_out));
}

void Transition::record_full_evaluation(const OwnerJobDone& done) {
  const JobTag tag = JobTag::parse(done.tag);
  decision.measurements.push_back({main_line, {tag.numbers.at(0), tag.numbers.at(1), loss_in(done)}, true});
}

void Transition::queue_sample(const ModelRef& model, std::string tag) {
  decision.jobs.push_back(sample_job(std::move(tag), model, config.sample, config.seed));
}

double Transition::record_sample(const OwnerJobDone& done, double seconds_taken) {
  if (!done.ids.empty()) decision.sample = sample_text(config.sample, done.ids);
  return now + pause_after_sample(seconds_taken);
}

}  // namespace lullwork
