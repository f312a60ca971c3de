// The JSON of the jobs that train by single steps: on gradients, or on scores.
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/tensors/codecs/packed.h"

namespace lullwork {
namespace {

ModelRef plain_model_field(const Json& job) {
  ModelRef model = model_field(job);
  if (model.blend) fail("A job of this kind cannot blend models.");
  return model;
}

}  // namespace

Json fields_of(const PassJob& job) {
  return {{"model", model_to_json(job.model)}, {"rows", rows_to_json(job.rows)},
          {"backward", job.backward},          {"bits", job.bits},
          {"activations", job.activations},    {"output_gradient", job.output_gradient}};
}

PassJob read_pass(const Json& json) {
  PassJob job{plain_model_field(json),
              rows_field(json),
              bool_field(json, "backward"),
              integer_field(json, "bits"),
              optional_hash_field(json, "activations"),
              optional_hash_field(json, "output_gradient")};
  if (!is_packing(job.bits)) fail("A pass has 8 or 32 bits.");
  const bool is_first = job.model.first_layer == 0;
  if (job.activations.has_value() == is_first || (job.is_last() && !job.backward) ||
      job.output_gradient.has_value() != (job.backward && !job.is_last()))
    fail("The pass's inputs and its direction do not fit its layers.");
  if (job.model.shape.has_adapter() && !(is_first && job.is_last()))
    fail("A model with an adapter cannot be cut into stages.");
  return job;
}

Json fields_of(const StepJob& job) {
  Json gradients = Json::array();
  for (const ScaledGradient& each : job.gradients) gradients.push_back({{"blob", each.blob}, {"scale", each.scale}});
  return {{"shape", shape_to_json(job.shape)},  {"parts", job.parts},
          {"momentum_blob", job.momentum_blob}, {"squares_blob", job.squares_blob},
          {"residual_blob", job.residual_blob}, {"gradients", gradients},
          {"rows", rows_to_json(job.rows)},     {"number", job.number},
          {"rate_scale", job.rate_scale},       {"optimiser", optimiser_to_json(job.optimiser)},
          {"codes_updates", job.codes_updates}};
}

StepJob read_step(const Json& json) {
  StepJob job{.shape = shape_from_json(object_field(json, "shape")),
              .parts = hashes_field(json, "parts"),
              .momentum_blob = optional_hash_field(json, "momentum_blob"),
              .squares_blob = optional_hash_field(json, "squares_blob"),
              .residual_blob = optional_hash_field(json, "residual_blob"),
              .rows = rows_field(json),
              .number = integer_field(json, "number", 1),
              .rate_scale = number_field(json, "rate_scale", 0, 1),
              .optimiser = optimiser_field(json),
              .codes_updates = bool_field(json, "codes_updates")};
  for (const Json& each : array_field(json, "gradients", max_job_list))
    job.gradients.push_back({hex_field(each, "blob"), number_field(each, "scale", 0, 1)});
  if (job.parts.empty() || job.gradients.empty()) fail("The job names no weights, or no gradients.");
  return job;
}

Json fields_of(const EsEvaluateJob& job) {
  return {{"model", model_to_json(job.model)},
          {"rows", rows_to_json(job.rows)},
          {"seed", job.seed},
          {"pairs", job.pairs},
          {"sigma", job.sigma},
          {"counts_matches", job.counts_matches}};
}

EsEvaluateJob read_probe(const Json& json) {
  EsEvaluateJob job{.model = plain_model_field(json),
                    .rows = rows_field(json),
                    .seed = integer_field(json, "seed"),
                    .sigma = number_field(json, "sigma", 1e-9, 10),
                    .counts_matches = flag_field(json, "counts_matches")};
  for (const Json& pair : array_field(json, "pairs", max_probed_pairs))
    job.pairs.push_back(as_integer(pair, "pairs", 0, max_noise_pairs - 1));
  if (job.pairs.empty()) fail("The job names no pairs.");
  return job;
}

Json fields_of(const EsUpdateJob& job) {
  return {{"weights", job.weights}, {"seed", job.nudge.seed}, {"rate", job.nudge.rate}, {"scores", job.nudge.scores}};
}

EsUpdateJob read_nudge(const Json& json) {
  EsUpdateJob job{
      hex_field(json, "weights"),
      {static_cast<uint64_t>(integer_field(json, "seed")), static_cast<float>(number_field(json, "rate", 0, 1000))}};
  for (const Json& score : array_field(json, "scores", 2 * max_noise_pairs))
    job.nudge.scores.push_back(static_cast<float>(as_number(score, "scores", -1e30, 1e30)));
  if (job.nudge.scores.empty() || job.nudge.scores.size() % 2 != 0) fail("A nudge needs two scores for each pair.");
  return job;
}

}  // namespace lullwork
