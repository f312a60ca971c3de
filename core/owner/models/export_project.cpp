#include "core/owner/models/export_project.h"

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/models/export/model_export.h"
#include "core/models/export/modelfile.h"
#include "core/models/export/weight_coding.h"
#include "core/owner/evaluation/evaluation_log.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/export_answers.h"
#include "core/owner/models/model_origins.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

ModelCardInfo card_info_of(const ProjectFolder& project, int64_t round) {
  const ProjectSettings& settings = project.settings();
  const ProjectStatus status = project.status();
  const PreparedData& data = project.data();
  ModelCardInfo card_info{.name = settings.name,
                          .about = settings.about,
                          .method = settings.method->name(),
                          .origin_sentence = settings.method->origin_sentence(),
                          .base_model = settings.base_model,
                          .base_revision = data.hub ? data.hub->revision : "",
                          .base_licence = data.base_licence,
                          .round = round,
                          // This is an estimate, for a round that has no point on the loss curve.
                          .tokens = status.round == 0 ? 0 : status.tokens / status.round * round};
  card_info.is_preference_loss = settings.method->preparation().has_pairs();
  card_info.data_sets = data.data_sets;
  if (!project.has_experts()) card_info.evaluations = recorded_evaluations(project, round);
  if (round == status.round) card_info.tokens = status.tokens;
  // Added data changes the held-out rows, so the first loss cannot be compared with a later one.
  if (data.additions.empty() && !status.curve.empty() && status.curve.front().round == 0)
    card_info.first_loss = status.curve.front().loss;
  for (const RolloutPoint& point : status.rollouts.value_or(RolloutStatus()).curve) {
    if (point.round == 0) card_info.first_accuracy = point.accuracy;
    if (point.round == round) card_info.accuracy = point.accuracy;
  }
  const Ledger ledger(project.ledger_file());
  if (const std::optional<LossPoint> point = ledger.curve().at(round)) {
    card_info.tokens = point->tokens;
    card_info.loss = point->loss;
  }
  for (const VolunteerRecord& volunteer : ledger.volunteers().all()) {
    if (volunteer.earned_tokens > 0 && !volunteer.banned)
      card_info.volunteers.push_back({volunteer.name, volunteer.team, volunteer.earned_tokens});
  }
  return card_info;
}

TrainedModel without_weights(const ProjectFolder& project, int64_t round, WeightType type) {
  TrainedModel model{.shape = project.settings().model,
                     .tokenizer = Tokenizer::from_folder(ProjectFolder::tokenizer_in(project.path())),
                     .card_info = card_info_of(project, round),
                     .weight_type = type};
  for (const Hash& hash : project.data().base) model.base.push_back(project.verified_blob(hash));
  return model;
}

TrainedModel model_of(const ProjectFolder& project, const RoundChoice& round, std::optional<int64_t> expert,
                      WeightType type) {
  const KeptRound kept = project.kept_round(round);
  TrainedModel model = without_weights(project, kept.round, type);
  if (!expert) {
    model.trained = decode_safetensors(kept.snapshot);
    return model;
  }
  const ExpertSet experts = open_experts(project.path(), round);
  return expert_model(std::move(model), experts, experts.index_of(*expert));
}

int64_t export_experts(const ProjectFolder& project, const Path& target, ExportFormat format, const RoundChoice& round,
                       const std::stop_token& stop, WeightType type) {
  if (format == ExportFormat::gguf)
    fail<UsageError>("A GGUF file holds one model. Name one of the experts with --expert.");
  if (format == ExportFormat::peft) require_adapter(project.settings().model);
  StagedFolder staged(target);
  const TrainedModel common = without_weights(project, project.round_of(round), type);
  write_experts(staged.path(), open_experts(project.path(), round), common, stop);
  record_origins(staged.path(), {project.path().string()});
  staged.commit();
  return common.card_info.round;
}

int64_t export_gguf(const std::function<TrainedModel()>& load, const Path& target, const std::stop_token& stop) {
  if (!target.has_filename()) fail("{} names a folder. Name a new file, such as model.gguf.", target.string());
  const Path modelfile = modelfile_beside(target);
  if (modelfile == target)
    fail("{} is the name for the Modelfile. Name another file, such as model.gguf.", target.string());
  if (std::filesystem::exists(target)) fail("{} already exists. Name a new file, such as model.gguf.", target.string());
  const TrainedModel model = load();
  const std::string for_ollama = modelfile_for(target, model);
  if (stop.stop_requested()) throw Stopped();
  make_folder(std::filesystem::absolute(target).parent_path());
  write_gguf(target, model);
  if (stop.stop_requested()) {
    std::filesystem::remove(target);
    throw Stopped();
  }
  // The owner may have edited a Modelfile that an earlier export left.
  if (!std::filesystem::exists(modelfile)) write_file_durably(modelfile, for_ollama);
  return model.card_info.round;
}

}  // namespace

int64_t export_project(const Path& project, const Path& target, ExportFormat format, const RoundChoice& round,
                       const std::stop_token& stop, std::optional<int64_t> expert, WeightType type) {
  const ProjectFolder folder(project);
  if (format == ExportFormat::jsonl) {
    export_answers(folder, target, {}, stop);
    return folder.round_of(LastRound{});
  }
  if (folder.stores_answers())
    fail<UsageError>("This project trains no model. Export its answers, to a file such as answers.jsonl.");
  if (format != ExportFormat::gguf) require_unquantised(type);
  if (folder.has_experts() && !expert) return export_experts(folder, target, format, round, stop, type);
  return export_model([&] { return model_of(folder, round, expert, type); }, target, format, stop, {project.string()});
}

int64_t export_model(const std::function<TrainedModel()>& load, const Path& target, ExportFormat format,
                     const std::stop_token& stop, const std::vector<std::string>& origins) {
  if (format == ExportFormat::gguf) return export_gguf(load, target, stop);
  StagedFolder staged(target);
  const TrainedModel model = load();
  if (stop.stop_requested()) throw Stopped();
  if (format == ExportFormat::peft) {
    write_peft(staged.path(), model);
  } else {
    write_hugging_face(staged.path(), model);
  }
  if (stop.stop_requested()) throw Stopped();
  if (!origins.empty()) record_origins(staged.path(), origins);
  staged.commit();
  return model.card_info.round;
}

}  // namespace lullwork
