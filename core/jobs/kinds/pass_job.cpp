#include "core/jobs/kinds/pass_job.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/job_json.h"
#include "core/jobs/tolerances.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {
namespace {

// These limits are narrow because a single pass accumulates no rounding errors from step to step.
constexpr DirectionLimits pass_direction_limits{0.02, 0.05, 0.03};

}  // namespace

std::map<std::string, Layout> PassJob::output_layouts() const {
  if (!backward) return {{"activations", stream_layout()}};
  std::map<std::string, Layout> layouts = {
      {"gradient", trained_layout(model.shape, stage_partition(model.first_layer, model.end_layer))}};
  if (activations) layouts["input_gradient"] = stream_layout();
  return layouts;
}

Json PassJob::to_json() const {
  return {{"model", model_to_json(model)}, {"rows", rows_to_json(rows)},        {"backward", backward}, {"bits", bits},
          {"activations", activations},    {"output_gradient", output_gradient}};
}

PassJob PassJob::from_json(const Json& json) {
  PassJob job{plain_model_field(json),
              rows_field(json),
              bool_field(json, "backward"),
              integer_field(json, "bits"),
              optional_hash_field(json, "activations"),
              optional_hash_field(json, "output_gradient")};
  if (!is_valid_packed_bits(job.bits)) fail("A pass must pack its blobs at 8 or 32 bits.");
  const bool is_first = job.model.first_layer == 0;
  if (job.activations.has_value() == is_first || (job.is_last() && !job.backward) ||
      job.output_gradient.has_value() != (job.backward && !job.is_last()))
    fail("The pass's inputs and its direction do not fit its layers.");
  if (job.model.shape.has_adapter() && !(is_first && job.is_last()))
    fail("A model with an adapter cannot be cut into stages.");
  return job;
}

ModelPartition PassJob::partition() const {
  ModelPartition stage = stage_partition(model.first_layer, model.end_layer);
  if (!backward) stage.trainable.clear();
  return stage;
}

std::vector<InputLimit> PassJob::extra_input_limits() const {
  std::vector<InputLimit> limits;
  for (const std::optional<Hash>& stream : {activations, output_gradient}) {
    if (stream) limits.push_back({"stream", *stream, packed_size(stream_layout(), bits)});
  }
  return limits;
}

// A stage that has a neighbour holds up to three streams in fp32.
int64_t PassJob::extra_memory_bytes() const {
  return activations || !is_last() ? 3 * packed_size(stream_layout(), 32) : 0;
}

ExpectedOutput PassJob::expected_output() const {
  ExpectedOutput expected;
  for (const auto& [name, layout] : output_layouts()) expected.blob_sizes[name] = packed_size(layout, bits);
  if (is_last()) expected.scores = {"loss"};
  return expected;
}

void PassJob::check_blobs(const JobOutput& output) const {
  for (const auto& [name, layout] : output_layouts())
    require_layout(PackedTensors(output.blobs.at(name)).layout(), layout, name);
}

// A sum of gradients grows with the number of rows where they agree, and with its square root where they are noise.
// The threshold for copies is high because the gradients of two large batches can be very similar.
ScreeningRule PassJob::screening() const { return {std::pow(static_cast<double>(row_count(rows)), 0.75), 0.9999}; }

Fingerprint PassJob::fingerprint(const JobOutput& output, uint64_t secret) const {
  std::vector<PackedTensors> blobs;
  for (const auto& [name, layout] : output_layouts()) blobs.emplace_back(output.blobs.at(name));
  return fingerprint_of(blobs, static_cast<uint32_t>((2 * model.first_layer) + (backward ? 1 : 0)), secret);
}

// Each blob has its own segment of the sketch, and the blob that agrees least decides.
double PassJob::cosine(const Fingerprint& claimed, const Fingerprint& replayed) {
  const size_t segment = replayed.sketch.size() / replayed.norms.size();
  double lowest = 1;
  for (size_t blob = 0; blob < replayed.norms.size(); ++blob) {
    if (claimed.norms.at(blob) == 0 && replayed.norms[blob] == 0) continue;
    lowest = std::min(lowest, cosine_similarity(std::span(claimed.sketch).subspan(blob * segment, segment),
                                                std::span(replayed.sketch).subspan(blob * segment, segment)));
  }
  return lowest;
}

Comparison PassJob::compare(const Fingerprint& claimed, const Fingerprint& replayed, MeasuredCosines cosines) {
  double apart = 1;
  for (size_t blob = 0; blob < replayed.norms.size(); ++blob)
    apart = std::max(apart, times_apart(claimed.norms.at(blob), replayed.norms[blob]));
  return {std::max(finding_for_direction(cosines, pass_direction_limits), finding_for(apart, 1.05, 1.15)),
          formatted("cosine {:.3f}, sizes {:.2f} times apart", cosines.claimed, apart)};
}

}  // namespace lullwork
