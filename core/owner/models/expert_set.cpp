#include "core/owner/models/expert_set.h"

#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"
#include "core/crypto/sha256.h"
#include "core/jobs/job_json.h"
#include "core/models/export/model_card.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr const char* index_name = "experts.json";
constexpr const char* router_name = "router.bin";
constexpr std::string_view index_description = "index of experts";
constexpr int index_version = 1;
constexpr int64_t max_index_bytes = 1 << 20;

Path expert_folder(const Path& folder, size_t index) { return folder / formatted("expert-{}", index + 1); }
Path base_file(const Path& folder, size_t index) { return folder / "base" / formatted("{}.safetensors", index + 1); }

ExpertSet set_in_project(const ProjectFolder& project, const RoundChoice& round) {
  const BlobFolder blobs = ProjectFolder::blobs_in(project.path());
  const ProjectStatus status = project.status();
  ExpertSet set{.name = project.settings().name,
                .shape = project.settings().model,
                .tokenizer_folder = ProjectFolder::tokenizer_in(project.path()),
                .router = project.verified_blob(project.data().clustering.router),
                .mixing = project.settings().method->mixing(),
                .statuses = status.experts};
  for (const Hash& hash : project.data().base) set.base.push_back(project.verified_blob(hash));
  if (!status.finished()) set.pins = std::make_shared<const PinnedBlobs>(blobs);
  const std::vector<ExpertPoint> heads = project.experts_in(round);
  for (const ExpertPoint& head : heads) {
    if (set.pins) set.pins->pin(head.weights);
    set.experts.push_back(set.pins ? set.pins->file_of(head.weights) : blobs.path_of(head.weights));
  }
  const int64_t step_tokens = project.settings().recipe.rows_per_step * set.shape.context;
  for (size_t i = 0; i < heads.size(); ++i) {
    Path& file = set.experts[i];
    if (size_or_zero(file) == 0 || sha256_of_file(file) != heads[i].weights)
      file = project.verified_blob(heads[i].weights);
    set.statuses.at(i).tokens = heads[i].steps_done * step_tokens;
    if (heads[i].loss >= 0) set.statuses.at(i).loss = heads[i].loss;
  }
  return set;
}

ExpertSet set_in_export(const Path& folder) {
  if (size_or_zero(folder / index_name) > max_index_bytes) fail("It is larger than {}.", as_size(max_index_bytes));
  const Json json = parse_json_object(read_file(folder / index_name), index_description);
  require_version(index_description, integer_field(json, "version"), index_version);
  ExpertSet set{.name = folder.filename().string(),
                .shape = shape_from_json(object_field(json, "model")),
                .tokenizer_folder = folder,
                .router = folder / router_name,
                .mixing = mixing_from_json(json)};
  const char* const weights = set.shape.has_adapter() ? "adapter_model.safetensors" : "model.safetensors";
  for (size_t i = 0; i < array_field(json, "experts", max_experts).size(); ++i)
    set.experts.push_back(expert_folder(folder, i) / weights);
  for (int64_t i = 0; i < integer_field(json, "base_files", 0, 4096); ++i) set.base.push_back(base_file(folder, i));
  if (set.experts.empty()) fail("It names no expert.");
  for (const std::vector<Path>& files : {std::vector{set.router}, set.experts, set.base}) {
    for (const Path& file : files) {
      if (size_or_zero(file) == 0)
        fail("{} is missing or empty. Copy the whole folder, or export it again.", file.string());
    }
  }
  return set;
}

void copy_durably(const Path& from, const Path& to) {
  make_folder(to.parent_path());
  std::error_code error;
  fs::copy_file(from, to, error);
  if (error) fail("Cannot write {}: {}.", to.string(), error.message());
  sync_file(to);
  sync_folder_of(to);
}

}  // namespace

size_t ExpertSet::index_of(int64_t number) const {
  if (number < 1 || number > std::ssize(experts))
    fail<UsageError>("There is no expert {}. They are numbered from 1 to {}.", number, experts.size());
  return number - 1;
}

bool has_experts(const Path& folder) {
  if (ProjectFolder::is_project(folder)) return ProjectFolder(folder).has_experts();
  return size_or_zero(folder / index_name) > 0;
}

ExpertSet open_experts(const Path& folder, const RoundChoice& round) {
  if (!has_experts(folder)) fail<UsageError>("{} has no experts. Only --method experts makes them.", folder.string());
  if (ProjectFolder::is_project(folder)) return set_in_project(ProjectFolder(folder), round);
  if (!std::holds_alternative<BestRound>(round))
    fail<UsageError>("Only a project has rounds, and {} is not a project.", folder.string());
  try {
    return set_in_export(fs::canonical(folder));
  } catch (const Error& error) {
    fail("Cannot use {}. {}", (folder / index_name).string(), error.what());
  }
}

TrainedModel expert_model(TrainedModel common, const ExpertSet& set, size_t index) {
  const Path& file = set.experts.at(index);
  const std::string snapshot = size_or_zero(file) > 0 ? read_file(file) : "";
  if (sha256(snapshot) != Hash(file.filename().string()))
    fail("The weights in {} are missing or damaged. Restore them from a backup.", file.string());
  common.trained = decode_safetensors(snapshot);
  const ExpertStatus& status = set.statuses.at(index);
  ModelCardInfo& card_info = common.card_info;
  card_info.name += formatted(", expert {}", index + 1);
  if (!status.words.empty())
    card_info.about.description += formatted("\n\nIts cluster's telling words: {}.", joined(status.words, ", "));
  card_info.tokens = status.tokens;
  card_info.first_loss = status.first_loss;
  card_info.loss = status.loss;
  return common;
}

void write_experts(const Path& folder, const ExpertSet& set, const TrainedModel& common, const std::stop_token& stop) {
  Json index = mixing_to_json(set.mixing);
  index.update({{"version", index_version}, {"model", shape_to_json(set.shape)}, {"base_files", set.base.size()}});
  std::vector<std::vector<std::string>> words;
  for (size_t i = 0; i < set.experts.size(); ++i) {
    if (stop.stop_requested()) throw Stopped();
    const TrainedModel model = expert_model(common, set, i);
    const Path subfolder = expert_folder(folder, i);
    make_folder(subfolder);
    if (set.shape.has_adapter()) {
      // Hundreds of copies of a tokenizer could outweigh the adapters.
      write_adapter_folder(subfolder, adapter_folder_of(model),
                           [&](const std::string& name) { return model.trained.at(name); });
    } else {
      write_hugging_face(subfolder, model, WeightSharding::single_file);
    }
    index["experts"].push_back({{"words", words.emplace_back(set.statuses[i].words)}});
  }
  for (size_t i = 0; i < common.base.size(); ++i) copy_durably(common.base[i], base_file(folder, i));
  copy_durably(set.router, folder / router_name);
  common.tokenizer.save(folder);
  write_file_durably(folder / "README.md", experts_card(common, words));
  write_file_durably(folder / index_name, to_text(index, 2) + "\n");
}

}  // namespace lullwork
