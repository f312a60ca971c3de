// Runs jobs on a device. Each kind of job has a file of its own.
#pragma once

#include <functional>

#include "core/engine/backend/device.h"
#include "core/jobs/trainer_messages.h"
#include "core/tensors/updates/aggregate.h"

namespace lullwork {

struct JobContext {
  const Device& device;
  // The bytes last until the job ends.
  std::function<std::string_view(const Hash& hash)> read_blob;
  std::function<void(int64_t done, int64_t total)> report_progress = [](int64_t, int64_t) {};
  std::optional<CheckpointPlan> checkpoint;
  // For a blob of the output that is too large to hold.
  PartWriter write_part;
  // What has been read takes no memory until it is read again.
  std::function<void()> drop_read_pages = [] {};
};

JobOutput run_job(const Job& job, const JobContext& context);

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

}  // namespace lullwork
