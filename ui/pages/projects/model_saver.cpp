#include "ui/pages/projects/model_saver.h"

#include "ui/model/host/host_wording.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

ModelSaver::ModelSaver(VolunteerModel& model, PublicKey project) : saves_(model.saves()), project_(std::move(project)) {
  setLayout(stack({saving_, done_, problem_}, 8));
  hide();
  connect(&progress_timer_, &QTimer::timeout, this, &ModelSaver::refresh);
  connect(&saves_, &ModelSaves::changed, this, &ModelSaver::refresh);
  connect(done_, &Notice::action_clicked, this, [this] {
    if (const ModelSave* const save = saves_.of(project_)) open_folder_of(save->file);
  });
  connect(saving_, &Notice::action_clicked, this, [this] { saves_.cancel(project_); });
  connect(button_, &QPushButton::clicked, this, [this] {
    // The dialog belongs to the window, since the card is replaced if its project finishes meanwhile.
    ask_where_to_save(window(), tr("Save the model"), HostWording::file_name(name_) + ".gguf",
                      [&saves = saves_, key = project_](const Path& file) { saves.start(key, file); });
  });
}

// One such file holds one model, so a set of experts is left to the command line.
void ModelSaver::show_project(const ProjectStatus& status) {
  name_ = status.name;
  button_->setVisible(status.experts.empty() && status.has_model());
  refresh();
}

void ModelSaver::refresh() {
  const ModelSave* const save = saves_.of(project_);
  const bool is_running = save != nullptr && save->is_running;
  setVisible(save != nullptr);
  button_->setEnabled(!is_running);
  is_running ? progress_timer_.start(200) : progress_timer_.stop();
  if (save == nullptr) return;
  const int64_t percent = *save->percent;
  const QString progress = percent < 0 ? tr("Writing the file…") : tr("Getting the model: %1%").arg(percent);
  saving_->set_message(is_running ? progress : QString(), Tone::accent);
  const QString saved = tr("The model is saved as %1. In LM Studio, import that file. For Ollama, run this in its "
                           "folder: ollama create mine --file \"%2.Modelfile\"")
                            .arg(Wording::path(save->file.filename()), Wording::path(save->file.stem()));
  done_->set_message(save->saved_round ? saved : QString(), Tone::good);
  Problem problem = save->problem;
  if (save->saved_round && !problem.summary.isEmpty()) {
    problem.summary.prepend(tr("That is this PC's older copy, of round %1.").arg(Wording::number(*save->saved_round)) +
                            ' ');
  }
  problem_->set_problem(problem);
}

}  // namespace lullwork
