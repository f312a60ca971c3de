#include "core/jobs/job_json.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/jobs/split_job.h"

namespace lullwork {
namespace {

constexpr size_t max_steps = 1000;

ModelRef routable_model_field(const Json& job) { return model_from_json(object_field(job, "model")); }

Json training_fields(const auto& job) {
  return {{"model", model_to_json(job.model)},
          {"rows", rows_to_json(job.rows)},
          {"rate_scales", job.rate_scales},
          {"optimiser", optimiser_to_json(job.optimiser)}};
}

template <class Training>
Training read_training(const Json& json, size_t most_steps) {
  Training job{.model = model_field(json), .rows = rows_field(json)};
  for (const Json& scale : array_field(json, "rate_scales", most_steps)) {
    job.rate_scales.push_back(as_number(scale, "rate_scales", 0, 1));
  }
  job.optimiser = optimiser_field(json);
  if (const int64_t steps = std::ssize(job.rate_scales); steps == 0 || row_count(job.rows) % steps != 0)
    fail("The job's {} rows cannot be dealt evenly to its {} steps.", row_count(job.rows), steps);
  return job;
}

Json fields_of(const TrainJob& job) {
  Json json = training_fields(job);
  json.update({{"trainable", job.trainable}, {"seed", job.seed}});
  if (!job.split.empty()) json["split"] = job.split;
  return json;
}

TrainJob read_train(const Json& json) {
  auto job = read_training<TrainJob>(json, max_steps);
  job.seed = integer_field(json, "seed");
  job.trainable = trainable_field(json);
  if (job.trained_layout().empty()) fail("The job trains no tensor of its model.");
  if (!has_field(json, "split")) return job;
  const int64_t rows = row_count(job.rows) / job.steps();
  for (const Json& part : array_field(json, "split", max_split))
    job.split.push_back(as_integer(part, "split", 1, rows));
  if (std::reduce(job.split.begin(), job.split.end()) != rows)
    fail("The job's split is not of its {} rows a step.", rows);
  return job;
}

Json fields_of(const BaselineJob& job) {
  Json json = training_fields(job);
  json["held_out"] = rows_to_json(job.held_out);
  return json;
}

BaselineJob read_baseline(const Json& json) {
  auto job = read_training<BaselineJob>(json, max_baseline_steps);
  job.held_out = rows_field(json, "held_out");
  return job;
}

Json fields_of(const AggregateJob& job) {
  Json deltas = Json::array();
  for (const WeightedDelta& delta : job.deltas)
    deltas.push_back({{"blob", delta.blob}, {"tokens", delta.tokens}, {"scale", delta.scale}});
  return {{"weights", job.weights},
          {"momentum_blob", job.momentum_blob},
          {"residual_blob", job.residual_blob},
          {"deltas", deltas},
          {"rate", job.rate},
          {"momentum", job.momentum},
          {"keeps_state", job.keeps_state}};
}

AggregateJob read_fold(const Json& json) {
  AggregateJob job{.weights = hex_field(json, "weights"),
                   .momentum_blob = optional_hash_field(json, "momentum_blob"),
                   .residual_blob = optional_hash_field(json, "residual_blob"),
                   .rate = number_field(json, "rate", 0, 10),
                   .momentum = number_field(json, "momentum", 0, 0.9999),
                   .keeps_state = flag_field(json, "keeps_state", true)};
  for (const Json& delta : array_field(json, "deltas", max_job_list)) {
    job.deltas.push_back(
        {hex_field(delta, "blob"), integer_field(delta, "tokens", 1), number_field(delta, "scale", 0, 1)});
  }
  if (job.deltas.empty()) fail("The job names no deltas.");
  return job;
}

Json fields_of(const GenerateJob& job) {
  return {{"model", model_to_json(job.model)}, {"prompt", job.prompt}, {"max_tokens", job.max_tokens},
          {"temperature", job.temperature},    {"seed", job.seed},     {"stop", job.stop}};
}

std::vector<uint32_t> ids_field(const Json& json, const char* key, const ModelShape& shape) {
  std::vector<uint32_t> ids;
  if (!has_field(json, key)) return ids;
  for (const Json& id : array_field(json, key, 1 << 20)) {
    ids.push_back(static_cast<uint32_t>(as_integer(id, key, 0, shape.vocabulary - 1)));
  }
  return ids;
}

GenerateJob read_generate(const Json& json) {
  GenerateJob job{.model = routable_model_field(json),
                  .max_tokens = integer_field(json, "max_tokens", 1, max_generated_tokens),
                  .temperature = number_field(json, "temperature", 0, 100),
                  .seed = integer_field(json, "seed")};
  job.prompt = ids_field(json, "prompt", job.model.shape);
  job.stop = ids_field(json, "stop", job.model.shape);
  if (job.prompt.empty()) fail("The prompt is empty.");
  return job;
}

Json fields_of(const EvaluateJob& job) {
  Json json = {{"model", model_to_json(job.model)}, {"rows", rows_to_json(job.rows)}};
  if (job.less_delta) json["less_delta"] = *job.less_delta;
  if (job.counts_matches) json["counts_matches"] = true;
  return json;
}

Json fields_of(const InspectJob& job) { return fields_of(EvaluateJob{job.model, job.rows}); }

Json fields_of(const MeasureJob& job) {
  Json json = share_to_json(job.share);
  json.update({{"shape", shape_to_json(job.shape)}, {"seconds", job.seconds}});
  return json;
}

MeasureJob read_measure(const Json& json) {
  const ModelShape shape = shape_from_json(object_field(json, "shape"));
  return {shape, number_field(json, "seconds", 0, 60), share_fields(json, shape)};
}

EvaluateJob read_evaluate(const Json& json) {
  return {routable_model_field(json), rows_field(json), optional_hash_field(json, "less_delta"),
          flag_field(json, "counts_matches")};
}

Json fields_of(const MergeJob& job) { return {{"model", model_to_json(job.model)}}; }

}  // namespace

Json job_to_json(const Job& job) {
  return std::visit(
      [](const auto& any) {
        Json json = fields_of(any);
        json["kind"] = any.kind;
        return json;
      },
      job);
}

Job job_from_json(const Json& json) {
  const std::string kind = text_field(json, "kind");
  if (kind == TrainJob::kind) return read_train(json);
  if (kind == EvaluateJob::kind) return read_evaluate(json);
  if (kind == BaselineJob::kind) return read_baseline(json);
  if (kind == AggregateJob::kind) return read_fold(json);
  if (kind == MergeJob::kind) return MergeJob{model_field(json)};
  if (kind == GenerateJob::kind) return read_generate(json);
  if (kind == InspectJob::kind) return InspectJob{model_field(json), rows_field(json)};
  if (kind == MeasureJob::kind) return read_measure(json);
  if (kind == PassJob::kind) return read_pass(json);
  if (kind == StepJob::kind) return read_step(json);
  if (kind == EsEvaluateJob::kind) return read_probe(json);
  if (kind == EsUpdateJob::kind) return read_nudge(json);
  fail<NewerFormat>("This Lullwork does not know jobs of the kind \"{}\". Update Lullwork.", printable(kind));
}

std::string job_to_text(const Job& job) { return to_text(job_to_json(job)); }

Job job_from_text(std::string_view text) { return job_from_json(parse_json_object(text, "stored job")); }

}  // namespace lullwork
