#include "core/owner/model_tools.h"

#include "core/corpus/documents.h"
#include "core/corpus/sharding.h"
#include "core/models/hugging_face.h"
#include "core/owner/project_folder.h"
#include "core/storage/stored_job.h"

namespace lullwork {

OpenModel::OpenModel(const Path& folder) : blobs_(scratch_.path()) {
  if (ProjectFolder::is_project(folder)) {
    const ProjectFolder project(folder);
    model_ = whole_model(project.settings().model, project.latest_weights());
    const Path file = ProjectFolder::blobs_in(folder).path_of(model_.weights);
    if (blobs_.add(read_file(file)).hash != model_.weights)
      fail("The weights in {} are damaged. Restore them from a backup.", file.string());
  } else if (std::filesystem::exists(folder / "config.json")) {
    const StoredModel stored = read_hugging_face(folder);
    model_ = whole_model(stored.shape, blobs_.add(read_file(stored.weights)).hash);
  } else {
    fail("{} is not a model: it has neither a project.toml nor a config.json.", folder.string());
  }
}

void OpenModel::export_hugging_face(const Path& target) const {
  StagedFolder folder(target);
  write_hugging_face(folder.path(), {model_.shape, blobs_.path_of(model_.weights)});
  folder.commit();
}

Evaluation OpenModel::evaluate(const std::vector<Path>& data, const TrainerOptions& trainer, const Log& log,
                               const ProgressCallback& progress, const std::stop_token& stop) const {
  TokenSpool spool(scratch_.path());
  read_documents(find_files(data), log, [&](std::string_view text) { spool.add_document(text); });
  if (spool.size() < 2) fail("The text has no token to predict: a document needs at least two.");
  const EvaluateJob job{model_, write_shards(spool, {.end = spool.size()}, model_.shape, blobs_, stop)};
  Trainer process(trainer, stop);
  const Scores scores = run_on_blobs(process, job, blobs_, stop, progress).scores;
  if (!scores.contains("loss")) fail("The loss is not finite: the model has diverged.");
  return {scores.at("loss"), static_cast<int64_t>(scores.at("tokens"))};
}

std::string OpenModel::generate(const Sampling& sampling, const TrainerOptions& trainer,
                                const std::stop_token& stop) const {
  GenerateJob job{
      .model = model_, .max_tokens = sampling.max_tokens, .temperature = sampling.temperature, .seed = sampling.seed};
  // Bytes have no token that starts a text, and the start of a line is the nearest thing.
  for (const char byte : sampling.prompt.empty() ? "\n" : sampling.prompt)
    job.prompt.push_back(static_cast<uint8_t>(byte));
  Trainer process(trainer, stop);
  std::string text;
  for (const uint32_t id : run_on_blobs(process, job, blobs_, stop).ids) text += static_cast<char>(id);
  return text;
}

}  // namespace lullwork
