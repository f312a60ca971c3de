// Declares the runner of each kind of job. The runner of a kind is defined in the file of that kind's name in this
// folder.
#pragma once

#include <concepts>

#include "core/engine/engine.h"

namespace lullwork {

JobOutput run(const TrainJob& job, const JobContext& context);
JobOutput run(const EvaluateJob& job, const JobContext& context);
JobOutput run(const AggregateJob& job, const JobContext& context);
JobOutput run(const MergeJob& job, const JobContext& context);
JobOutput run(const GenerateJob& job, const JobContext& context);
JobOutput run(const InspectJob& job, const JobContext& context);
JobOutput run(const MeasureJob& job, const JobContext& context);
JobOutput run(const BaselineJob& job, const JobContext& context);
JobOutput run(const PassJob& job, const JobContext& context);
JobOutput run(const StepJob& job, const JobContext& context);
JobOutput run(const EsEvaluateJob& job, const JobContext& context);
JobOutput run(const EsUpdateJob& job, const JobContext& context);
JobOutput run(const RolloutJob& job, const JobContext& context);
JobOutput run(const VerifyJob& job, const JobContext& context);
JobOutput run(const PolicyGradientJob& job, const JobContext& context);

template <JobKind Kind>
  requires(Kind::run_by == RunBy::server)
JobOutput run(const Kind& /*job*/, const JobContext& /*context*/) {
  fail("A job of the kind \"{}\" runs in the server, and not on a trainer.", Kind::kind);
}

// run_job() requires this of every alternative of Job, so a kind without a runner does not compile.
template <class Kind>
concept HasRunner = requires(const Kind& job, const JobContext& context) {
  { run(job, context) } -> std::same_as<JobOutput>;
};

}  // namespace lullwork
