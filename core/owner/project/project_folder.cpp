#include "core/owner/project/project_folder.h"

#include <utility>

#include "core/base/files/durable_files.h"
#include "core/methods/catalogue.h"
#include "core/methods/common/schedule.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/create/project_plan.h"
#include "core/owner/project/server_needs.h"
#include "core/owner/project/settings_file.h"
#include "core/protocol/mirrors.h"

namespace lullwork {
namespace {

constexpr const char* settings_name = "project.toml";
constexpr const char* prepared_name = "prepared.json";
constexpr const char* key_name = "project.key";
constexpr const char* ledger_name = "ledger.sqlite";
constexpr int64_t sample_tokens = 80;

// Files come and go meanwhile.
int64_t bytes_under(const Path& folder) {
  namespace fs = std::filesystem;
  int64_t bytes = 0;
  std::error_code gone;
  for (fs::directory_iterator at(folder, gone), end; !gone && at != end; at.increment(gone)) {
    // What is on its way in belongs to the open round, or to a backup.
    if (at->path().filename() == "incoming") continue;
    std::error_code ignored;
    bytes += at->is_directory(ignored) ? bytes_under(at->path()) : size_or_zero(at->path());
  }
  return bytes;
}

}  // namespace

bool ProjectFolder::is_project(const Path& folder) { return std::filesystem::exists(folder / settings_name); }

void ProjectFolder::initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data,
                               const Tokenizer& tokenizer) {
  write_prepared(folder / prepared_name, settings, data);
  make_folder(tokenizer_in(folder));
  tokenizer.save(tokenizer_in(folder));
  SigningKey::generate().save(folder / key_name);
  const Ledger created(folder / ledger_name);
  write_settings(folder / settings_name, settings);
}

ProjectFolder::ProjectFolder(Path folder) : folder_(std::move(folder)) {
  if (!is_project(folder_))
    fail("{} is not a project: it has no {}. Make one with lullwork init.", folder_.string(), settings_name);
  ProjectSettings at_init;
  std::tie(at_init, data_) = read_prepared(folder_ / prepared_name);
  settings_ = read_settings(folder_ / settings_name, at_init);
  for (const Setting& setting : all_settings(at_init)) {
    const std::string now = find_setting(settings_, setting.key).get();
    if (!setting.fixed || setting.get() == now) continue;
    const bool is_budget = setting.key == std::string_view("tokens");
    fail("In {}, {} is {}, but the project was made with {}. Change it back, {}.", (folder_ / settings_name).string(),
         setting.key, now, setting.get(), is_budget ? "and use lullwork extend" : "or make a new project");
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
  const Schedule schedule(settings_.round_recipe(), settings_.model.context, settings_.tokens);
  return {.name = settings_.name,
          .method = settings_.method,
          .state = "new",
          .parameters = element_count(model_layout(settings_.model)),
          .rounds = schedule.rounds(),
          .target_tokens = schedule.tokens(),
          .bytes_per_token = data_.bytes_per_token,
          .about = settings_.about,
          .oldest_client = settings_.oldest_client};
}

SampleStyle ProjectFolder::sample_style() const {
  const Tokenizer tokenizer = Tokenizer::from_folder(tokenizer_in(folder_));
  const std::string& chosen = settings_.sample_prompt;
  const std::string prompt = chosen.empty() && data_.chats ? "What can you help me with?" : chosen;
  SampleStyle style{.prompt = data_.chats ? tokenizer.prompt(Conversation{{"user", prompt}}) : tokenizer.prompt(prompt),
                    .stop = tokenizer.stop_tokens()};
  if (data_.bytes_per_token > 2) style.max_tokens = sample_tokens;
  style.decode = [tokenizer, shown = data_.chats ? prompt + "\n\n" : prompt](const std::vector<uint32_t>& ids) {
    return shown + decode_known(tokenizer, ids);
  };
  return style;
}

MethodConfig ProjectFolder::plan() const {
  return {.model = settings_.model,
          .recipe = settings_.trains_experts() || settings_.searches() ? settings_.recipe : settings_.round_recipe(),
          .tokens = settings_.tokens,
          .volunteers = settings_.volunteers,
          .seed = settings_.seed,
          .first_weights = data_.first_weights,
          .training = data_.training,
          .held_out = data_.held_out,
          .base = data_.base,
          .tries_updates = settings_.checks == "on",
          .clustering = data_.clustering,
          .mixing = settings_.experts.mixing,
          .parentage = data_.parentage,
          .search = settings_.search,
          .split = settings_.split,
          .noise = settings_.noise,
          .first_parts = data_.first_parts};
}

ProjectSetup ProjectFolder::setup(Log log) const {
  MethodConfig with_samples = plan();
  with_samples.sample = sample_style();
  const int64_t curve_rows = Ledger(ledger_file()).curve().rows().value_or(settings_.recipe.sample_rows);
  if (curve_rows != settings_.recipe.sample_rows) {
    log(formatted(
        "The loss is still measured on {} rows, as it has been from the start, so that the rounds can be compared. "
        "The change to recipe.sample_rows has no effect.",
        curve_rows));
  }
  with_samples.recipe.sample_rows = curve_rows;
  const auto inputs = std::make_shared<const std::map<std::string, std::string>>(input_blobs());
  const std::shared_ptr<const Method> method = find_method(settings_.method)(std::move(with_samples));
  TrustRules trust = settings_.trust;
  trust.checks = settings_.checks == "on";
  trust.by_direction = method->deltas_agree();
  const ServerNeeds needs = needs_of_server(settings_);
  const Path folder = std::filesystem::absolute(folder_);
  return {
      .ledger = ledger_file(),
      .blobs = blobs_in(folder_),
      .key = SigningKey::load(folder_ / key_name),
      .succession = load_succession(folder_ / key_name),
      .mirrors = parse_mirrors(settings_.mirrors),
      .request_limits = settings_.request_limits,
      .method = method,
      .model = settings_.model,
      .description = description(),
      .workload = workload_of(settings_, data_.model_bytes),
      .lease_seconds = settings_.lease_seconds,
      .log = std::move(log),
      // The hub has no 4-bit copy.
      .hub = settings_.model.adapter.quantised_base ? std::nullopt : data_.hub,
      .trust = trust,
      .seats = {needs.seats, settings_.seats.rounds},
      .disk = {needs.quota_bytes, needs.round_bytes, needs.least_free_bytes, [=] { return bytes_under(folder); },
               [=] { return free_bytes_at(folder / "blobs"); }},
      .bucket = {parse_bucket(settings_.bucket.url), settings_.bucket.region},
      .curve_rows = curve_rows,
      .describe_input = [inputs](const std::string& hash) { return inputs->contains(hash) ? inputs->at(hash) : ""; }};
}

std::map<std::string, std::string> ProjectFolder::input_blobs() const {
  std::map<std::string, std::string> all;
  const auto add_shards = [&](const Rows& shards, const char* content) {
    for (const RowRange& range : shards) all[range.shard] = content;
  };
  add_shards(data_.training, "a shard of the training data");
  add_shards(data_.held_out, "a shard of the held-out data");
  for (const Cluster& cluster : data_.clustering.clusters) {
    add_shards(cluster.training, "a shard of the training data");
    add_shards(cluster.check, "a shard of an expert's check rows");
  }
  for (const std::string& hash : data_.base) all[hash] = "the base model";
  if (settings_.trains_experts()) all[data_.clustering.router] = "the experts' router";
  if (settings_.searches()) all[data_.parentage.base.weights] = "the base model";
  for (const Parent& parent : data_.parentage.parents) all[parent.weights] = "a parent model";
  return all;
}

std::string ProjectFolder::state_as_seen(const Path& folder, const std::string& state) {
  return state == "training" && !FolderLock::is_held(folder) ? "stopped" : state;
}

ProjectStatus ProjectFolder::status() const {
  Ledger ledger(ledger_file());
  ProjectStatus status = ledger.status(description(), workload_of(settings_, data_.model_bytes));
  find_method(settings_.method)(plan())->describe(ledger.project().method_state, status);
  status.state = state_as_seen(folder_, status.state);
  if (status.state == "training" && free_bytes_at(folder_ / "blobs") < needs_of_server(settings_).least_free_bytes) {
    status.state = "paused";
    status.problem = "The project is paused until its disk has room.";
  }
  return status;
}

}  // namespace lullwork
