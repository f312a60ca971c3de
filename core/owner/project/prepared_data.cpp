#include "core/owner/project/prepared_data.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/jobs/job_json.h"
#include "core/protocol/messages/hub_source.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

constexpr int prepared_version = 1;
constexpr std::string_view prepared_title = "record of prepared data";

Json shards_to_json(const Rows& shards) {
  Json json = Json::array();
  for (const RowRange& shard : shards) {
    json.push_back({{"hash", shard.shard}, {"rows", shard.count}});
    if (shard.first > 0) json.back()["first"] = shard.first;
  }
  return json;
}

Rows shards_field(const Json& json, const char* key) {
  Rows shards;
  for (const Json& shard : array_field(json, key, 1 << 24))
    shards.push_back({hash_field(shard, "hash"), has_field(shard, "first") ? integer_field(shard, "first") : 0,
                      integer_field(shard, "rows", 1)});
  if (shards.empty()) fail("The field \"{}\" is empty.", key);
  return shards;
}

Json clustering_to_json(const Clustering& clustering) {
  if (clustering.clusters.empty()) return {};
  Json clusters;
  for (const Cluster& cluster : clustering.clusters) {
    clusters.push_back({{"training", shards_to_json(cluster.training)},
                        {"check", shards_to_json(cluster.check)},
                        {"words", cluster.words}});
  }
  return {{"router", clustering.router}, {"clusters", clusters}};
}

Clustering clustering_from_json(const Json& json) {
  Clustering clustering{hash_field(json, "router")};
  for (const Json& each : array_field(json, "clusters", max_experts)) {
    Cluster& cluster =
        clustering.clusters.emplace_back(Cluster{shards_field(each, "training"), shards_field(each, "check")});
    for (const Json& word : array_field(each, "words", 16))
      cluster.words.push_back(as_text(word, "words", max_word_bytes));
  }
  return clustering;
}

Json parentage_to_json(const Parentage& parentage) {
  if (parentage.parents.empty()) return {};
  const auto one = [](const Parent& parent) { return Json{{"name", parent.name}, {"weights", parent.weights}}; };
  Json parents = Json::array();
  for (const Parent& parent : parentage.parents) parents.push_back(one(parent));
  return {{"base", one(parentage.base)}, {"parents", parents}, {"layers", parentage.layers}};
}

Parentage parentage_from_json(const Json& json) {
  const auto one = [](const Json& parent) { return Parent{text_field(parent, "name"), hash_field(parent, "weights")}; };
  Parentage parentage{.base = one(object_field(json, "base")), .layers = integer_field(json, "layers", 1)};
  for (const Json& parent : array_field(json, "parents", max_parents)) parentage.parents.push_back(one(parent));
  return parentage;
}

void read_method_data(const Json& json, const Preparation& wanted, PreparedData& data) {
  if (wanted.parents > 0) data.parentage = parentage_from_json(object_field(json, "parentage"));
  // A project that only generates holds nothing out.
  if (!wanted.has_prompts() || has_field(json, "held_out")) data.held_out = shards_field(json, "held_out");
  if (wanted.has_prompts()) {
    for (const Json& shard : array_field(json, "prompt_records", 1 << 24))
      data.prompt_records[hash_field(shard, "prompts")] = hash_field(shard, "records");
    data.prompt_tokens = number_field(json, "prompt_tokens", 0, 1e9);
  }
  if (wanted.clusters > 0) {
    data.clustering = clustering_from_json(object_field(json, "clustering"));
  } else {
    data.training = shards_field(json, "training");
  }
  // The embedding is a part of its own, before the stages.
  if (std::ssize(data.first_parts) != (wanted.stages > 0 ? wanted.stages + 1 : 0))
    fail("Its stages are not as many as its settings say.");
  if (std::ssize(data.parentage.parents) != wanted.parents || std::ssize(data.clustering.clusters) != wanted.clusters)
    fail("Its parents or its clusters are not as many as its settings say.");
}

Json origins_to_json(const PreparedData& data) {
  Json json = {{"sources", Json::array()}, {"data_sets", data.data_sets}, {"additions", Json::array()}};
  for (const auto& [name, rows] : data.sources)
    json["sources"].push_back({{"name", name}, {"held_out", shards_to_json(rows)}});
  for (const auto& [content, target_tokens, is_pending] : data.additions)
    json["additions"].push_back({{"content", content}, {"target_tokens", target_tokens}, {"pending", is_pending}});
  return json;
}

void read_origins(const Json& json, PreparedData& data) {
  for (const Json& source : array_field(json, "sources", 1 << 16))
    data.sources.push_back({text_field(source, "name"), shards_field(source, "held_out")});
  for (const Json& address : array_field(json, "data_sets", 1 << 16))
    data.data_sets.push_back(as_text(address, "data_sets", 1 << 16));
  for (const Json& addition : array_field(json, "additions", 1 << 16)) {
    data.additions.push_back(
        {hash_field(addition, "content"), integer_field(addition, "target_tokens"), bool_field(addition, "pending")});
  }
}

ProjectSettings settings_field(const Json& json) {
  const Json& values = object_field(json, "settings");
  // The method, the base model and the shape determine which keys there are.
  ProjectSettings settings;
  settings.method = find_method(text_field(values, "method"));
  settings.base_model = has_field(values, "model.source") ? text_field(values, "model.source") : "";
  settings.model = shape_from_json(object_field(json, "model"));
  const std::vector<Setting> known = all_settings(settings);
  for (const auto& [key, value] : values.items()) find_setting(known, key).set_from_text(as_text(value, key, 1 << 16));
  return settings;
}

}  // namespace

void write_prepared(const Path& file, ProjectSettings settings, const PreparedData& data) {
  Json values;
  for (const Setting& setting : all_settings(settings)) values[setting.key()] = setting.text();
  Json ancestors = Json::array();
  for (const Path& folder : data.ancestors) ancestors.push_back(folder.string());
  Json records;
  for (const auto& [prompts, blob] : data.prompt_records) records.push_back({{"prompts", prompts}, {"records", blob}});
  write_file_durably(file, to_text({{"version", prepared_version},
                                    {"settings", values},
                                    {"model", shape_to_json(settings.model)},
                                    {"first_weights", data.first_weights},
                                    {"first_parts", data.first_parts},
                                    {"base", data.base},
                                    {"training", shards_to_json(data.training)},
                                    {"held_out", data.held_out.empty() ? Json() : shards_to_json(data.held_out)},
                                    {"prompt_records", records},
                                    {"prompt_tokens", data.prompt_tokens},
                                    {"bytes_per_token", data.bytes_per_token},
                                    {"chats", data.chats},
                                    {"base_licence", data.base_licence},
                                    {"model_bytes", data.model_bytes},
                                    {"preset", data.preset},
                                    {"clustering", clustering_to_json(data.clustering)},
                                    {"parentage", parentage_to_json(data.parentage)},
                                    {"ancestors", ancestors},
                                    {"token_counts", data.token_counts},
                                    {"origins", origins_to_json(data)},
                                    {"hub", data.hub ? hub_source_to_json(*data.hub) : Json()}}));
}

std::pair<ProjectSettings, PreparedData> read_prepared(const Path& file) {
  const std::string text = read_file(file);
  try {
    const Json json = parse_json_object(text, prepared_title);
    require_version(prepared_title, integer_field(json, "version"), prepared_version);
    PreparedData data{.first_weights = hash_field(json, "first_weights"),
                      .first_parts = hashes_field(json, "first_parts"),
                      .base = hashes_field(json, "base"),
                      .bytes_per_token = number_field(json, "bytes_per_token", 0, 1e9),
                      .chats = bool_field(json, "chats"),
                      .base_licence = text_field(json, "base_licence", 1 << 16),
                      .model_bytes = integer_field(json, "model_bytes"),
                      .preset = text_field(json, "preset")};
    if (has_field(json, "hub")) data.hub = hub_source_from_json(object_field(json, "hub"));
    if (has_field(json, "token_counts")) data.token_counts = hash_field(json, "token_counts");
    if (has_field(json, "origins")) read_origins(object_field(json, "origins"), data);
    if (has_field(json, "ancestors")) {
      for (const Json& folder : array_field(json, "ancestors", 1 << 16))
        data.ancestors.emplace_back(as_text(folder, "ancestors", 1 << 16));
    }
    ProjectSettings settings = settings_field(json);
    read_method_data(json, settings.method->preparation(), data);
    return {std::move(settings), std::move(data)};
  } catch (const Error& error) {
    fail("Cannot use {}. {}", file.string(), error.what());
  }
}

}  // namespace lullwork
