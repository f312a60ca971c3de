// A Transition is one call of Method::decide(). It holds the decision that the parts of a reducer build together, and
// takes the steps that all reducers share.
#pragma once

#include "core/methods/common/job_tag.h"
#include "core/methods/method.h"

namespace lullwork {

// The loss curve belongs to this line of weights.
constexpr const char* main_line = "main";

// Returns a job that evaluates the model on the first `max_rows` of the rows.
EvaluateJob evaluation_of(ModelRef model, const Rows& rows, int64_t max_rows = INT64_MAX);
// Returns diverged_loss if the evaluation gave no finite loss.
double loss_in(const OwnerJobDone& done);

struct Transition {
  const MethodConfig& config;
  double now;
  Decision decision;

  // Returns a random number that depends only on the project's seed and the index.
  uint64_t random_for(int64_t index) const;
  // Returns a unit's seed. The index must follow from the unit's rows and not from its id, since a volunteer could
  // otherwise tell that it is repeating somebody else's job.
  int64_t unit_seed(int64_t index) const { return static_cast<int64_t>(random_for(index) >> 32); }

  // Tells the device that it cannot finish the smallest unit, which has `fewest_tokens`, in time.
  void refuse_as_too_slow(double speed, int64_t fewest_tokens);

  void queue(const JobTag& tag, Job job);
  // An aggregation comes back without blobs if its update is not finite. In that case this pauses the project and
  // returns true.
  bool pause_if_diverged(const OwnerJobDone& aggregation);

  // Returns a job that measures the project's own loss on the first `max_rows` of the rows.
  EvaluateJob evaluation(ModelRef model, const Rows& rows, int64_t max_rows = INT64_MAX) const;
  // Queues an evaluation on the held-out rows that every point of the loss curve uses.
  void queue_curve_point(const JobTag& tag, ModelRef model);
  void queue_full_evaluation(ModelRef model, int64_t round, int64_t tokens);
  void record_full_evaluation(const OwnerJobDone& done);

  void queue_sample(const ModelRef& model, std::string tag = tags::sample);
  // Publishes the text unless the job has failed, and returns the earliest time for the next sample.
  double record_sample(const OwnerJobDone& done, double seconds_taken);
};

}  // namespace lullwork
