#include "core/jobs/job_json.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/jobs/job_fields.h"
#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

struct JobReader {
  std::string_view kind;
  Job (*read)(const Json& json);
};

template <class Kind>
Job read_job_as(const Json& json) {
  return Kind::from_json(json);
}

template <class... Kinds>
constexpr std::array<JobReader, sizeof...(Kinds)> readers_for(const std::variant<Kinds...>* /*job*/) {
  return {JobReader{Kinds::kind, &read_job_as<Kinds>}...};
}

constexpr auto job_readers = readers_for(static_cast<const Job*>(nullptr));

constexpr bool has_unique_name(const JobReader& reader) {
  return std::ranges::count(job_readers, reader.kind, &JobReader::kind) == 1;
}
static_assert(std::ranges::all_of(job_readers, has_unique_name), "Two kinds of job have the same name.");

}  // namespace

Json job_to_json(const Job& job) {
  Json json = std::visit([](const auto& typed) { return typed.to_json(); }, job);
  json["kind"] = kind_of(job);
  return json;
}

Job job_from_json(const Json& json) {
  const std::string kind = text_field(json, "kind");
  for (const JobReader& reader : job_readers) {
    if (reader.kind == kind) return reader.read(json);
  }
  fail<NewerFormat>("This Lullwork does not know jobs of the kind \"{}\". Update Lullwork.", printable(kind));
}

std::string job_to_text(const Job& job) { return to_text(job_to_json(job)); }

Job job_from_text(std::string_view text) { return job_from_json(parse_json_object(text, "stored job")); }

Json partition_to_json(const ModelPartition& partition) {
  Json json = {{"trainable", partition.trainable}};
  if (partition.is_stage) json["stage"] = {{"first_layer", partition.first_layer}, {"end_layer", partition.end_layer}};
  return json;
}

ModelPartition partition_fields(const Json& json, const ModelShape& shape) {
  ModelPartition partition{trainable_field(json), has_field(json, "stage")};
  if (!partition.is_stage) return partition;
  const Json& stage = object_field(json, "stage");
  partition.first_layer = integer_field(stage, "first_layer", 0, shape.layers - 1);
  partition.end_layer = integer_field(stage, "end_layer", partition.first_layer + 1, shape.layers);
  if (shape.has_adapter() && partition.end_layer - partition.first_layer < shape.layers)
    fail("A model with an adapter cannot be cut into stages.");
  return partition;
}

Scores scores_field(const Json& json, const char* key) {
  Scores scores;
  for (const auto& [name, value] : object_field(json, key).items()) {
    if (value.is_null()) fail<NotFinite>("The score \"{}\" is not finite.", printable(name));
    scores[name] = as_number(value, printable(name), -DBL_MAX, DBL_MAX);
  }
  return scores;
}

std::optional<Hash> optional_hash_field(const Json& json, const char* key) {
  if (!has_field(json, key)) return std::nullopt;
  return hash_field(json, key);
}

std::vector<Hash> hashes_field(const Json& json, const char* key) {
  std::vector<Hash> hashes;
  if (!has_field(json, key)) return hashes;
  for (const Json& hash : array_field(json, key, 4096)) hashes.push_back(hash_field({{key, hash}}, key));
  return hashes;
}

}  // namespace lullwork
