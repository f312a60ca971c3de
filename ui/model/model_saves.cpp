#include "ui/model/model_saves.h"

#include "core/base/files/durable_files.h"
#include "core/models/export/modelfile.h"
#include "core/owner/models/kept_models.h"
#include "core/volunteer/home.h"

namespace lullwork {
namespace {

int64_t replace_gguf(const Path& copy, const Path& file, const std::stop_token& stop) {
  const ScratchFolder beside(file.parent_path());
  const Path staged = beside.path() / file.filename();
  const int64_t round = export_kept_model(copy, staged, ExportFormat::gguf, stop, {}, WeightType::q8_0);
  move_durably(staged, file);
  // The user may have edited a Modelfile that an earlier save left.
  if (!std::filesystem::exists(modelfile_beside(file))) move_durably(modelfile_beside(staged), modelfile_beside(file));
  return round;
}

}  // namespace

ModelSaves::ModelSaves(VolunteerModel& model) : model_(model) {
  connect(&model, &VolunteerModel::closing, this, &ModelSaves::cancel_all);
}

const ModelSave* ModelSaves::of(const PublicKey& project) const {
  return saves_.contains(project) ? &saves_.at(project) : nullptr;
}

void ModelSaves::start(const PublicKey& project, const Path& file) {
  cancel(project);
  const ModelSave& save = saves_[project] = {.file = file};
  emit changed();
  const auto on_bytes = [percent = save.percent](int64_t done, int64_t total) {
    *percent = 100 * done / std::max<int64_t>(1, total);
  };
  model_.update_model(project, {.on_bytes = on_bytes, .stop = save.stop.get_token()}, this,
                      [this, project](const Problem& problem) {
                        const KeptModelView* const copy = kept_model_of(project, model_.view());
                        if (copy == nullptr) return end(project, {}, without_copy(problem));
                        write(project, is_final(*copy, model_.view()) ? Problem() : problem);
                      });
}

void ModelSaves::write(const PublicKey& project, const Problem& why_not_updated) {
  const ModelSave& save = saves_.at(project);
  *save.percent = -1;
  const std::stop_token stop = save.stop.get_token();
  writes_.run(
      this,
      [home = model_.home(), project, file = save.file, stop] {
        return replace_gguf(Home(home).model_of(project), file, stop);
      },
      [this, project, stop, why_not_updated](int64_t round) {
        if (!stop.stop_requested()) end(project, round, why_not_updated);
      },
      [this, project, stop](const QString& cause) {
        if (!stop.stop_requested()) end(project, {}, {tr("The model could not be saved."), cause});
      });
}

void ModelSaves::end(const PublicKey& project, std::optional<int64_t> saved_round, const Problem& problem) {
  ModelSave& save = saves_.at(project);
  save.is_running = false;
  save.saved_round = saved_round;
  save.problem = problem;
  emit changed();
  if (saved_round) {
    emit model_.success_reported(tr("Saved %1").arg(Wording::path(save.file)));
  } else {
    emit model_.error_reported(
        tr("%1 was not saved. The project's card says why.").arg(Wording::path(save.file.filename())));
  }
}

void ModelSaves::cancel(const PublicKey& project) {
  if (const auto save = saves_.extract(project)) save.mapped().stop.request_stop();
  emit changed();
}

void ModelSaves::cancel_all() {
  for (auto& [project, save] : saves_) save.stop.request_stop();
}

}  // namespace lullwork
