#include "core/owner/project/project_folder.h"

#include <algorithm>
#include <utility>

#include "core/base/files/durable_files.h"
#include "core/coordinator/health/rebuild.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/project/live_method.h"
#include "core/owner/project/model_offers.h"
#include "core/owner/project/server_needs.h"
#include "core/owner/project/settings_file.h"
#include "core/protocol/icon.h"
#include "core/protocol/mirrors.h"
#include "core/rewards/rollout_grader.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

constexpr const char* key_name = "project.key";
constexpr const char* ledger_name = "ledger.sqlite";
constexpr int64_t sample_tokens = 80;

// Files may appear and disappear during the count, so errors are ignored.
int64_t bytes_under(const Path& folder) {
  namespace fs = std::filesystem;
  int64_t bytes = 0;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone), end; !gone && entry != end; entry.increment(gone)) {
    // Incoming files are not counted, since they belong to the open round or to a backup.
    if (entry->path().filename() == "incoming") continue;
    std::error_code ignored;
    bytes += entry->is_directory(ignored) ? bytes_under(entry->path()) : size_or_zero(entry->path());
  }
  return bytes;
}

// An older volunteer would skip the fields that it does not know, and so train another model or by another loss.
int64_t job_revision_of(const ProjectSettings& settings) {
  const ModelShape& model = settings.model;
  const Preparation preparation = settings.method->preparation();
  if (preparation.has_pairs() || model.window != SlidingWindow() || model.stated_rotated_width > 0 ||
      model.unrotated_layers.any() || model.multipliers != Multipliers() ||
      (model.rope_scaling && model.rope_scaling->kind != RopeKind::llama3))
    return latest_job_revision;
  return preparation.has_prompts() ? rollout_job_revision : settings.recipe.job_revision();
}

[[noreturn]] void fail_as_not_kept(const MethodSpec& method, int64_t round) {
  fail("The method {} does not keep round {}. lullwork rollback lists the rounds that are kept.", method.name(), round);
}

}  // namespace

bool ProjectFolder::is_project(const Path& folder) { return std::filesystem::exists(settings_in(folder)); }

void ProjectFolder::initialise(const Path& folder, const ProjectSettings& settings, const PreparedData& data,
                               const Tokenizer& tokenizer) {
  write_prepared(prepared_in(folder), settings, data);
  make_folder(tokenizer_in(folder));
  tokenizer.save(tokenizer_in(folder));
  SigningKey::generate().save(folder / key_name);
  const Ledger created(folder / ledger_name);
  write_settings(settings_in(folder), settings);
}

ProjectFolder::ProjectFolder(Path folder) : folder_(std::move(folder)) {
  if (!is_project(folder_))
    fail("{} is not a project: it has no project.toml. Make one with lullwork init.", folder_.string());
  ProjectSettings at_init;
  std::tie(at_init, data_) = read_prepared(prepared_in(folder_));
  settings_ = read_settings(settings_in(folder_), at_init);
  const std::vector<Setting> current = all_settings(settings_);
  for (const Setting& setting : all_settings(at_init)) {
    if (!setting.is_fixed()) continue;
    const std::string now = find_setting(current, setting.key()).text();
    if (setting.text() == now) continue;
    fail("In {}, {} is {}, but the project was made with {}. Change it back, {}.", settings_in(folder_).string(),
         setting.key(), now, setting.text(),
         setting.key() == "tokens" ? "and use lullwork extend" : "or make a new project");
  }
  if (settings_.recipe.optimiser.table_rate > 0 && !data_.token_counts) {
    fail("In {}, recipe.table_rate must stay 0, because the project was made without the token counts that it needs.",
         settings_in(folder_).string());
  }
}

Path ProjectFolder::ledger_file() const {
  Path file = folder_ / ledger_name;
  // Opening a missing ledger would create an empty one, and the project would start over.
  if (!std::filesystem::exists(file) || std::filesystem::is_empty(file))
    fail("The project's ledger {} is missing or empty. Restore it from a backup.", file.string());
  return file;
}

Path ProjectFolder::key_file() const { return folder_ / key_name; }

std::string ProjectFolder::icon() const {
  return std::filesystem::exists(icon_in(folder_)) ? read_icon(icon_in(folder_)) : "";
}

ProjectStatus ProjectFolder::description() const {
  return {.name = settings_.name,
          .method = settings_.method->name(),
          .state = ProjectState::not_started,
          .parameters = element_count(model_layout(settings_.model)),
          .rounds = settings_.method->expected_rounds(settings_),
          .target_tokens = settings_.method->schedule(settings_).tokens(),
          .bytes_per_token = data_.bytes_per_token,
          .about = settings_.about,
          .oldest_client = settings_.oldest_client,
          .has_preference_loss = settings_.method->preparation().has_pairs()};
}

SampleConfig ProjectFolder::sample_config() const {
  const Tokenizer tokenizer = Tokenizer::from_folder(tokenizer_in(folder_));
  const std::string& chosen = settings_.sample_prompt;
  const std::string prompt = chosen.empty() && data_.chats ? "What can you help me with?" : chosen;
  const Conversation question{{"user", prompt}};
  SampleConfig sample{.prompt = data_.chats ? tokenizer.prompt(question) : tokenizer.prompt(prompt),
                      .stop = tokenizer.stop_tokens()};
  if (data_.bytes_per_token > 2) sample.max_tokens = sample_tokens;
  sample.decode = [tokenizer, shown = data_.chats ? prompt + "\n\n" : prompt](const std::vector<uint32_t>& ids) {
    return shown + decode_known(tokenizer, ids);
  };
  return sample;
}

MethodConfig ProjectFolder::method_config() const {
  return {.model = settings_.model,
          .recipe = settings_.recipe,
          .tokens = settings_.tokens,
          .volunteers = settings_.width(),
          .seed = settings_.seed,
          .first_weights = data_.first_weights,
          .training = data_.training,
          .held_out = data_.held_out,
          .base = data_.base,
          .tries_updates = settings_.trust.checks,
          .clustering = data_.clustering,
          .parentage = data_.parentage,
          .first_parts = data_.first_parts,
          .token_counts = settings_.recipe.optimiser.table_rate > 0 ? data_.token_counts : std::nullopt,
          .prompts = {.records = data_.prompt_records,
                      .mean_tokens = data_.prompt_tokens,
                      .has_reward = !settings_.reward.rules.empty(),
                      .verified_share = settings_.trust.checks ? settings_.trust.audit_share : 0,
                      .uplink_mbit = settings_.uplink_mbit,
                      .expected_rounds = settings_.method->expected_rounds(settings_)},
          .held_out_sources = data_.sources};
}

std::optional<RandomStart> ProjectFolder::random_start() const {
  if (!settings_.base_model.empty()) return std::nullopt;
  return RandomStart{data_.first_weights, settings_.seed, settings_.recipe.deviation};
}

decltype(ProjectSetup::run_in_server) ProjectFolder::rollout_grader(const Log& log) const {
  if (data_.prompt_records.empty()) return {};
  const auto grader = std::make_shared<RolloutGrader>(settings_.reward, std::filesystem::absolute(folder_), log,
                                                      Tokenizer::from_folder(tokenizer_in(folder_)),
                                                      settings_.method->preparation().answer_tokens);
  return [grader, blobs = blobs_in(folder_)](const Job& job, const std::stop_token& stop) {
    return grader->run(job, blobs, stop);
  };
}

ProjectSetup ProjectFolder::setup(Log log) const {
  MethodConfig config = method_config();
  config.sample = sample_config();
  const int64_t curve_rows = Ledger(ledger_file()).curve().rows().value_or(settings_.recipe.sample_rows);
  if (curve_rows != settings_.recipe.sample_rows) {
    log(formatted(
        "The loss is still measured on {} rows, as it has been from the start, so that the rounds can be compared. "
        "The change to recipe.sample_rows has no effect.",
        curve_rows));
  }
  config.recipe.sample_rows = curve_rows;
  const auto method = std::make_shared<const LiveMethod>(*this, std::move(config), log);
  TrustRules trust = settings_.trust;
  trust.by_direction = method->deltas_agree();
  const ServerNeeds needs = needs_of_server(settings_);
  const Path folder = std::filesystem::absolute(folder_);
  auto run_in_server = rollout_grader(log);
  const auto offers = std::make_shared<ModelOffers>(*this);
  return {.ledger = ledger_file(),
          .blobs = blobs_in(folder_),
          .key = SigningKey::load(folder_ / key_name),
          .key_chain = load_key_chain(folder_ / key_name),
          .mirrors = parse_mirrors(settings_.mirrors),
          .request_limits = settings_.request_limits,
          .method = method,
          .model = settings_.model,
          .description = description(),
          .workload = workload(),
          .lease_seconds = settings_.lease_seconds,
          .log = std::move(log),
          // The hub has no 4-bit copy of the base, so volunteers must fetch that from the owner.
          .hub = settings_.model.adapter.quantised_base ? std::nullopt : data_.hub,
          .trust = trust,
          .seats = {needs.seats, settings_.seats.rounds, needs.handover_seconds},
          .disk = {needs.quota_bytes, needs.round_bytes, needs.least_free_bytes, [=] { return bytes_under(folder); },
                   [=] { return free_bytes_at(folder / "blobs"); }},
          .bucket = {parse_bucket(settings_.bucket.url), settings_.bucket.region, settings_.bucket.takes_uploads},
          .curve_rows = curve_rows,
          .describe_input = [method](const Hash& hash) { return method->describe_input(hash); },
          .random_start = random_start(),
          .allows_peers = settings_.allows_peers,
          .job_revision = job_revision_of(settings_),
          .run_in_server = std::move(run_in_server),
          .current_about = [method] { return method->about(); },
          .current_icon = [method] { return method->icon(); },
          .offer_model =
              [offers, method] {
                std::optional<ModelOffer> offer = offers->current();
                if (offer) offer->about = method->about();
                return offer;
              },
          .offered_file = [offers](const Hash& hash) { return offers->file_of(hash); }};
}

std::map<Hash, std::string> ProjectFolder::input_blobs() const {
  std::map<Hash, std::string> all;
  const auto add_shards = [&](const Rows& shards, const char* content) {
    for (const RowRange& range : shards) all[range.shard] = content;
  };
  add_shards(data_.training, "a shard of the training data");
  add_shards(data_.held_out, "a shard of the held-out data");
  for (const NamedRows& source : data_.sources) add_shards(source.rows, "a shard of the held-out data");
  for (const Cluster& cluster : data_.clustering.clusters) {
    add_shards(cluster.training, "a shard of the training data");
    add_shards(cluster.check, "a shard of an expert's check rows");
  }
  for (const Hash& hash : data_.base) all[hash] = "the base model";
  for (const auto& [shard, records] : data_.prompt_records) all[records] = "the records of a shard of prompts";
  if (data_.token_counts) all[*data_.token_counts] = "the token counts";
  if (has_experts()) all[data_.clustering.router] = "the experts' router";
  if (!data_.parentage.parents.empty()) all[data_.parentage.base.weights] = "the base model";
  for (const Parent& parent : data_.parentage.parents) all[parent.weights] = "a parent model";
  return all;
}

std::vector<Path> ProjectFolder::training_shards() const {
  if (!data_.prompt_records.empty()) return {};
  std::set<Hash> shards;
  for (const RowRange& range : data_.training) shards.insert(range.shard);
  for (const Cluster& cluster : data_.clustering.clusters) {
    for (const RowRange& range : cluster.training) shards.insert(range.shard);
  }
  std::vector<Path> files;
  files.reserve(shards.size());
  for (const Hash& shard : shards) files.push_back(verified_blob(shard));
  return files;
}

ProjectState ProjectFolder::state_as_seen(const Path& folder, ProjectState state) {
  return state == ProjectState::training && !FolderLock::is_held(folder) ? ProjectState::stopped : state;
}

ProjectStatus ProjectFolder::status() const {
  Ledger ledger(ledger_file());
  ProjectStatus status = read_status(ledger, description(), workload());
  make_method()->describe(ledger.project().read().method_state, status);
  status.state = state_as_seen(folder_, status.state);
  if (status.state == ProjectState::training &&
      free_bytes_at(folder_ / "blobs") < needs_of_server(settings_).least_free_bytes) {
    status.state = ProjectState::paused;
    status.problem = "The project is paused until its disk has room.";
  }
  return status;
}

Hash ProjectFolder::latest_weights() const {
  const std::vector<WeightLine> lines = Ledger(ledger_file()).lines().listed();
  return lines.empty() ? data_.first_weights : lines.front().head.hash;
}

int64_t ProjectFolder::round_of(const RoundChoice& choice) const {
  const Ledger ledger(ledger_file());
  const int64_t last = ledger.project().read().progress.round;
  const bool keeps_only_latest = settings_.method->traits().round_storage == RoundStorage::latest_only;
  if (const int64_t* const round = std::get_if<int64_t>(&choice)) {
    if (keeps_only_latest)
      fail<UsageError>("The method {} keeps no earlier rounds. Leave out --round.", settings_.method->name());
    if (*round > last) fail("The project has no round {}. Its latest is {}.", *round, last);
    return *round;
  }
  // A method that keeps only its latest weights has its best ones there.
  if (std::holds_alternative<LastRound>(choice) || keeps_only_latest) return last;
  ProjectStatus status{.best = ledger.curve().best()};
  make_method()->describe(ledger.project().read().method_state, status);
  return status.best_round().value_or(last);
}

std::vector<Hash> ProjectFolder::weights_of(int64_t round) const {
  switch (settings_.method->traits().round_storage) {
    case RoundStorage::updates: {
      const Ledger ledger(ledger_file());
      if (round == 0) return {data_.first_weights};
      const std::vector<ChainLink> updates = ledger.lines().updates(ledger.lines().listed().at(0).name);
      if (round > std::ssize(updates)) fail("The project has no round {}. Its latest is {}.", round, updates.size());
      return {updates[round - 1].to};
    }
    case RoundStorage::snapshots: {
      const Ledger ledger(ledger_file());
      if (round == 0) return {data_.first_weights};
      std::vector<Hash> parts = make_method()->weights_at(ledger.project().read().method_state, round);
      if (parts.empty()) fail_as_not_kept(*settings_.method, round);
      return parts;
    }
    case RoundStorage::expert_sets:
    case RoundStorage::latest_only:
      break;
  }
  return {latest_weights()};
}

std::vector<ExpertPoint> ProjectFolder::experts_in(const RoundChoice& choice) const {
  const int64_t round = round_of(choice);
  // The last round means the experts as they are now, since they have moved on since that round was measured.
  const std::optional<int64_t> saved = std::holds_alternative<LastRound>(choice) ? std::nullopt : std::optional(round);
  std::vector<ExpertPoint> heads =
      settings_.method->experts_at(method_config(), Ledger(ledger_file()).project().read().method_state, saved);
  if (heads.empty()) fail_as_not_kept(*settings_.method, round);
  return heads;
}

std::string ProjectFolder::snapshot_bytes(const Hash& hash) const {
  const BlobFolder blobs = blobs_in(folder_);
  try {
    return blobs.read_verified(hash);
  } catch (const DamagedBlob&) {
    std::optional<std::string> rebuilt =
        rebuild_snapshot(Ledger(ledger_file()).lines().updates_leading_to(hash), blobs);
    if (!rebuilt) throw;
    return std::move(*rebuilt);
  }
}

Path ProjectFolder::verified_blob(const Hash& hash) const {
  const BlobFolder blobs = blobs_in(folder_);
  if (!blobs.is_intact(hash)) blobs.add(snapshot_bytes(hash));
  return blobs.path_of(hash);
}

KeptRound ProjectFolder::kept_round(const RoundChoice& choice) const {
  const int64_t round = round_of(choice);
  const std::vector<Hash> parts = weights_of(round);
  try {
    if (parts.size() == 1) return {round, snapshot_bytes(parts.front()), parts};
    TensorSet all;
    for (const Hash& hash : parts) all.merge(decode_safetensors(snapshot_bytes(hash)));
    return {round, encode_safetensors(all), parts};
  } catch (const DamagedBlob& damage) {
    const Ledger ledger(ledger_file());
    const auto was_deleted = [&](const ChainLink& link) { return !ledger.blobs().is_published(link.update.hash); };
    if (ledger.blobs().is_published(damage.hash()) ||
        std::ranges::none_of(ledger.lines().updates_leading_to(damage.hash()), was_deleted))
      fail("The weights of round {} cannot be rebuilt. {}", round, damage.what());
    fail(
        "Round {} was deleted to keep to server.disk_gb, or because it was damaged. lullwork rollback lists the rounds "
        "that are kept.",
        round);
  }
}

}  // namespace lullwork
