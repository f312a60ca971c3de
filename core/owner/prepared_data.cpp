#include "core/owner/prepared_data.h"

#include "core/base/durable_files.h"
#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/protocol/hub_source.h"

namespace lullwork {
namespace {

constexpr int prepared_version = 1;
constexpr std::string_view what = "record of prepared data";

Json shards_to_json(const Rows& shards) {
  Json json = Json::array();
  for (const RowRange& shard : shards) json.push_back({{"hash", shard.shard}, {"rows", shard.count}});
  return json;
}

Rows shards_field(const Json& json, const char* key) {
  Rows shards;
  for (const Json& shard : array_field(json, key, 1 << 24))
    shards.push_back({hex_field(shard, "hash"), 0, integer_field(shard, "rows", 1)});
  if (shards.empty()) fail("The field \"{}\" is empty.", key);
  return shards;
}

ProjectSettings settings_field(const Json& json) {
  const Json& values = object_field(json, "settings");
  // These two say which keys there are.
  ProjectSettings settings{.base_model = has_field(values, "model.source") ? text_field(values, "model.source") : "",
                           .model = shape_from_json(object_field(json, "model"))};
  for (const auto& [key, value] : values.items()) find_setting(settings, key).set(as_text(value, key, 1 << 16));
  return settings;
}

}  // namespace

void write_prepared(const Path& file, ProjectSettings settings, const PreparedData& data) {
  Json values;
  for (const Setting& setting : all_settings(settings)) values[setting.key] = setting.get();
  write_file_durably(file, to_text({{"version", prepared_version},
                                    {"settings", values},
                                    {"model", shape_to_json(settings.model)},
                                    {"first_weights", data.first_weights},
                                    {"base", data.base},
                                    {"training", shards_to_json(data.training)},
                                    {"held_out", shards_to_json(data.held_out)},
                                    {"bytes_per_token", data.bytes_per_token},
                                    {"chats", data.chats},
                                    {"base_licence", data.base_licence},
                                    {"model_bytes", data.model_bytes},
                                    {"hub", data.hub ? hub_source_to_json(*data.hub) : Json()}}));
}

std::pair<ProjectSettings, PreparedData> read_prepared(const Path& file) {
  const std::string text = read_file(file);
  try {
    const Json json = parse_json_object(text, what);
    require_version(what, integer_field(json, "version"), prepared_version);
    PreparedData data{.first_weights = hex_field(json, "first_weights"),
                      .base = hashes_field(json, "base"),
                      .training = shards_field(json, "training"),
                      .held_out = shards_field(json, "held_out"),
                      .bytes_per_token = number_field(json, "bytes_per_token", 0, 1e9),
                      .chats = bool_field(json, "chats"),
                      .base_licence = text_field(json, "base_licence", 1 << 16),
                      .model_bytes = integer_field(json, "model_bytes")};
    if (has_field(json, "hub")) data.hub = hub_source_from_json(object_field(json, "hub"));
    return {settings_field(json), std::move(data)};
  } catch (const Error& error) {
    fail("Cannot use {}. {}", file.string(), error.what());
  }
}

}  // namespace lullwork
