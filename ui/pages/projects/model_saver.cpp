#include "ui/pages/projects/model_saver.h"

#include "core/owner/models/kept_models.h"
#include "ui/model/host/host_wording.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

ModelSaver::ModelSaver(VolunteerModel& model, PublicKey project) : model_(model), project_(std::move(project)) {
  setLayout(stack({saving_, done_, problem_}, 0));
  hide();
  connect(&progress_timer_, &QTimer::timeout, this, &ModelSaver::show_progress);
  connect(done_, &Notice::action_clicked, this, [this] { open_folder_of(saved_); });
  connect(saving_, &Notice::action_clicked, this, [this] {
    stop_.request_stop();
    end({});
    hide();
  });
  connect(button_, &QPushButton::clicked, this, [this] {
    ask_where_to_save(button_, tr("Save the model"), HostWording::file_name(name_) + ".gguf",
                      [this](const Path& target) { save(target); });
  });
}

// One such file holds one model, so a set of experts is left to the command line.
void ModelSaver::show_project(const ProjectStatus& status) {
  name_ = status.name;
  button_->setVisible(status.experts.empty() && status.has_model());
}

void ModelSaver::save(const Path& target) {
  stop_ = {};
  *percent_ = 0;
  button_->setEnabled(false);
  for (Notice* const notice : {done_, problem_}) notice->set_message({}, Tone::good);
  progress_timer_.start(200);
  show_progress();
  show();
  const auto on_bytes = [percent = percent_](int64_t done, int64_t total) {
    *percent = 100 * done / std::max<int64_t>(1, total);
  };
  model_.fetch_model(
      project_, {.on_bytes = on_bytes, .stop = stop_.get_token()}, this,
      [this, target](const Path& folder) { write(folder, target); }, [this](const QString& cause) { end(cause); });
}

void ModelSaver::write(const Path& folder, const Path& target) {
  *percent_ = -1;
  const std::stop_token stop = stop_.get_token();
  const auto work = [=] { return export_kept_model(folder, target, ExportFormat::gguf, stop, {}, WeightType::q8_0); };
  const auto done = [this, target](int64_t /*round*/) {
    end({});
    saved_ = target;
    done_->set_message(tr("The model is saved as %1. In LM Studio, import that file. For Ollama, run \"ollama create "
                          "mine --file %2\" in its folder.")
                           .arg(Wording::path(target.filename()), Wording::path(target.stem()) + ".Modelfile"),
                       Tone::good);
  };
  writes_.run(this, work, done, [this](const QString& cause) { end(cause); });
}

void ModelSaver::end(const QString& problem) {
  progress_timer_.stop();
  saving_->set_message({}, Tone::accent);
  problem_->set_problem(
      explained(HostWording::error(problem), tr("The project is offline, and this PC has no copy of its model yet.")));
  button_->setEnabled(true);
}

void ModelSaver::show_progress() {
  const int64_t percent = *percent_;
  saving_->set_message(percent < 0 ? tr("Writing the file…") : tr("Getting the model: %1%").arg(percent), Tone::accent);
}

}  // namespace lullwork
