#include "core/owner/project_folder.h"

#include "core/base/durable_files.h"
#include "core/base/json.h"
#include "core/methods/catalogue.h"
#include "core/methods/schedule.h"
#include "core/owner/settings_file.h"

namespace lullwork {
namespace {

constexpr const char* settings_name = "project.toml";
constexpr const char* prepared_name = "prepared.json";
constexpr const char* key_name = "project.key";
constexpr const char* ledger_name = "ledger.sqlite";
constexpr int prepared_version = 1;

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

Json fixed_settings(ProjectSettings settings) {
  Json json;
  for (const Setting& setting : all_settings(settings)) {
    if (setting.fixed) json[setting.key] = setting.get();
  }
  return json;
}

}  // namespace

bool ProjectFolder::is_project(const Path& folder) { return std::filesystem::exists(folder / settings_name); }

void ProjectFolder::initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data) {
  write_file_durably(folder / prepared_name, to_text({{"version", prepared_version},
                                                      {"fixed_settings", fixed_settings(settings)},
                                                      {"first_weights", data.first_weights},
                                                      {"training", shards_to_json(data.training)},
                                                      {"held_out", shards_to_json(data.held_out)}}));
  SigningKey::generate().save(folder / key_name);
  const Ledger created(folder / ledger_name);
  write_settings(folder / settings_name, settings);
}

ProjectFolder::ProjectFolder(Path folder) : folder_(std::move(folder)) {
  if (!is_project(folder_))
    fail("{} is not a project: it has no {}. Make one with lullwork init.", folder_.string(), settings_name);
  settings_ = read_settings(folder_ / settings_name);
  const std::string text = read_file(folder_ / prepared_name);
  Json at_init;
  try {
    const Json json = parse_json_object(text, "record of prepared data");
    require_version("record of prepared data", integer_field(json, "version"), prepared_version);
    data_ = {hex_field(json, "first_weights"), shards_field(json, "training"), shards_field(json, "held_out")};
    at_init = object_field(json, "fixed_settings");
  } catch (const Error& error) {
    fail("Cannot use {}. {}", (folder_ / prepared_name).string(), error.what());
  }
  for (const auto& [key, value] : at_init.items()) {
    const std::string now = find_setting(settings_, key).get();
    if (value != now) {
      fail("In {}, {} is {}, but the project was made with {}. Change it back, or make a new project.",
           (folder_ / settings_name).string(), key, now, as_text(value, key, 256));
    }
  }
}

Path ProjectFolder::ledger_file() const {
  Path file = folder_ / ledger_name;
  // Opening it would start an empty one, and the project over.
  if (!std::filesystem::exists(file) || std::filesystem::is_empty(file))
    fail("The project's ledger {} is missing or empty. Restore it from a backup.", file.string());
  return file;
}

Path ProjectFolder::key_file() const { return folder_ / key_name; }

ProjectStatus ProjectFolder::description() const {
  const Schedule schedule(settings_.recipe, settings_.model.context, settings_.tokens);
  return {.name = settings_.name,
          .method = settings_.method,
          .state = "new",
          .parameters = element_count(model_layout(settings_.model)),
          .rounds = schedule.rounds(),
          .target_tokens = schedule.tokens(),
          .about = settings_.about};
}

ProjectSetup ProjectFolder::setup(Log log) const {
  const Plan plan{settings_.model, settings_.recipe,    settings_.tokens, settings_.volunteers,
                  settings_.seed,  data_.first_weights, data_.training,   data_.held_out};
  return {.ledger = ledger_file(),
          .blobs = blobs_in(folder_),
          .key = SigningKey::load(folder_ / key_name),
          .method = find_method(settings_.method)(plan),
          .model = settings_.model,
          .description = description(),
          .workload = workload(),
          .lease_seconds = settings_.lease_seconds,
          .log = std::move(log)};
}

ProjectStatus ProjectFolder::status() const { return Ledger(ledger_file()).status(description(), workload()); }

std::string ProjectFolder::latest_weights() const {
  const std::vector<Line> lines = Ledger(ledger_file()).lines();
  return lines.empty() ? data_.first_weights : lines.front().head.hash;
}

}  // namespace lullwork
