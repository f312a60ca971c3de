#include "core/jobs/job_output.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/delta_codec.h"

namespace lullwork {
namespace {

// Far above any honest step, and low enough that no fold can overflow.
constexpr float max_delta_magnitude = 65536;

}  // namespace

ExpectedOutput expected_output(const Job& job) {
  if (const auto* train = std::get_if<TrainJob>(&job)) {
    return {.blob_sizes = {{"delta", coded_size(train->trained_layout())}}, .scores = {"loss"}};
  }
  if (const auto* evaluate = std::get_if<EvaluateJob>(&job);
      evaluate != nullptr && !evaluate->less_delta && !evaluate->model.routing)
    return {.scores = {"loss", "tokens"}};
  fail("A job of the kind \"{}\" is not for volunteers.", std::visit([](const auto& any) { return any.kind; }, job));
}

void check_output(const Job& job, const JobOutput& output) {
  const ExpectedOutput expected = expected_output(job);
  for (const std::string& name : expected.scores) {
    if (!output.scores.contains(name)) fail("The result lacks a finite score \"{}\".", name);
  }
  for (const auto& [name, size] : expected.blob_sizes) {
    if (!output.blobs.contains(name)) fail("The result lacks the blob \"{}\".", name);
  }
  if (const auto* train = std::get_if<TrainJob>(&job)) {
    const CodedDelta delta(output.blobs.at("delta"));
    require_layout(delta.layout(), train->trained_layout(), "delta");
    if (delta.largest_magnitude() > max_delta_magnitude) {
      fail("The delta moves a weight by {}, and the limit is {}.", delta.largest_magnitude(), max_delta_magnitude);
    }
  }
}

double agreement(const Job& job, const JobOutput& first, const JobOutput& second) {
  check_output(job, first);
  check_output(job, second);
  if (std::holds_alternative<TrainJob>(job)) {
    return cosine(CodedDelta(first.blobs.at("delta")).decoded(), CodedDelta(second.blobs.at("delta")).decoded());
  }
  const double one = first.scores.at("loss");
  const double other = second.scores.at("loss");
  return one == other ? 1 : 1 - (std::abs(one - other) / std::max(std::abs(one), std::abs(other)));
}

}  // namespace lullwork
