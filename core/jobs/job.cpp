#include "core/jobs/job.h"

#include "core/base/error.h"

namespace lullwork {

std::string_view kind_of(const Job& job) {
  return std::visit([](const auto& typed) -> std::string_view { return typed.kind; }, job);
}

RunBy runner_of(const Job& job) {
  return std::visit([](const auto& typed) { return typed.run_by; }, job);
}

std::vector<Hash> input_blobs(const Job& job) {
  return std::visit([](const auto& typed) { return typed.inputs().sorted(); }, job);
}

JobProfile profile_of(const Job& job) {
  return visit_volunteer_job(job, [](const auto& typed) {
    return JobProfile{typed.model,
                      typed.rows,
                      typed.purpose,
                      typed.reserves_next_weights,
                      typed.extra_input_limits(),
                      typed.extra_memory_bytes()};
  });
}

ModelPartition partition_of(const Job& job) {
  return visit_volunteer_job(job, [](const auto& typed) { return typed.partition(); });
}

ExpectedOutput expected_output(const Job& job) {
  return visit_volunteer_job(job, [](const auto& typed) { return typed.expected_output(); });
}

void check_output(const Job& job, const JobOutput& output) {
  const ExpectedOutput expected = expected_output(job);
  for (const std::string& name : expected.scores) {
    if (!output.scores.contains(name)) fail("The result lacks a finite score \"{}\".", name);
  }
  for (const auto& [name, size] : expected.blob_sizes) {
    if (!output.blobs.contains(name)) fail("The result lacks the blob \"{}\".", name);
  }
  visit_volunteer_job(job, [&](const auto& typed) { typed.check_blobs(output); });
}

void fail_as_not_for_volunteers(std::string_view kind) {
  fail("A job of the kind \"{}\" is not for volunteers.", kind);
}

}  // namespace lullwork
