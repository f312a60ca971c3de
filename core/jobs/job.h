// A job is what a trainer can be asked to do. It is a pure function of the blobs that it names by hash.
#pragma once

#include <type_traits>
#include <variant>

#include "core/jobs/kinds/aggregate_job.h"
#include "core/jobs/kinds/baseline_job.h"
#include "core/jobs/kinds/es_evaluate_job.h"
#include "core/jobs/kinds/es_update_job.h"
#include "core/jobs/kinds/evaluate_job.h"
#include "core/jobs/kinds/generate_job.h"
#include "core/jobs/kinds/inspect_job.h"
#include "core/jobs/kinds/measure_job.h"
#include "core/jobs/kinds/merge_job.h"
#include "core/jobs/kinds/pack_job.h"
#include "core/jobs/kinds/pass_job.h"
#include "core/jobs/kinds/policy_gradient_job.h"
#include "core/jobs/kinds/reward_job.h"
#include "core/jobs/kinds/rollout_job.h"
#include "core/jobs/kinds/step_job.h"
#include "core/jobs/kinds/train_job.h"
#include "core/jobs/kinds/verify_job.h"

namespace lullwork {

// Naming a kind here checks it against the concepts of job_kind.h.
template <JobKind... Kinds>
using JobVariant = std::variant<Kinds...>;

using Job =
    JobVariant<TrainJob, EvaluateJob, AggregateJob, MergeJob, GenerateJob, InspectJob, MeasureJob, BaselineJob, PassJob,
               StepJob, EsEvaluateJob, EsUpdateJob, RolloutJob, VerifyJob, PolicyGradientJob, RewardJob, PackJob>;

std::string_view kind_of(const Job& job);
RunBy runner_of(const Job& job);

// Returns the hashes of the blobs that a job reads, sorted and without repeats.
std::vector<Hash> input_blobs(const Job& job);

// The functions below throw an Error for a job that is not for volunteers.

// A volunteer needs to know this much of a job to decide whether it can take it. VolunteerJobKind explains the members.
struct JobProfile {
  ModelRef model;
  Rows rows;
  UnitPurpose purpose;
  bool reserves_next_weights;
  std::vector<InputLimit> extra_input_limits;
  int64_t extra_memory_bytes;
};

JobProfile profile_of(const Job& job);
ModelPartition partition_of(const Job& job);
ExpectedOutput expected_output(const Job& job);

// Throws an Error if the output is incomplete, misshapen or not finite. It does not tell whether the work was honest.
void check_output(const Job& job, const JobOutput& output);

[[noreturn]] void fail_as_not_for_volunteers(std::string_view kind);

// Calls the visitor with the job as its own type, which satisfies VolunteerJobKind.
template <class Visitor>
auto visit_volunteer_job(const Job& job, const Visitor& visitor) {
  return std::visit(
      [&]<class Kind>(const Kind& typed) -> std::invoke_result_t<const Visitor&, const TrainJob&> {
        if constexpr (Kind::run_by == RunBy::anybody) {
          if (!typed.is_owner_only()) return visitor(typed);
        }
        fail_as_not_for_volunteers(typed.kind);
      },
      job);
}

}  // namespace lullwork
