#include "core/jobs/job_output.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"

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
  ExpectedOutput expected;
  if (const auto* pass = std::get_if<PassJob>(&job)) {
    for (const auto& [name, layout] : pass->output_layouts())
      expected.blob_sizes[name] = packed_size(layout, pass->bits);
    if (pass->is_last()) expected.scores = {"loss"};
    return expected;
  }
  if (const auto* probe = std::get_if<EsEvaluateJob>(&job)) {
    for (size_t at = 0; at < 2 * probe->pairs.size(); ++at) expected.scores.push_back(std::to_string(at));
    return expected;
  }
  fail("A job of the kind \"{}\" is not for volunteers.", std::visit([](const auto& any) { return any.kind; }, job));
}

EvaluateJob model_and_rows(const Job& job) {
  expected_output(job);
  EvaluateJob common;
  std::visit(
      [&](const auto& any) {
        if constexpr (requires { EvaluateJob{any.model, any.rows}; }) common = {any.model, any.rows};
      },
      job);
  return common;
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
  if (const auto* pass = std::get_if<PassJob>(&job)) {
    for (const auto& [name, layout] : pass->output_layouts())
      require_layout(PackedTensors(output.blobs.at(name)).layout(), layout, name);
  }
}

}  // namespace lullwork
