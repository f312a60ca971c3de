// This widget saves a project's model as a file for LM Studio or Ollama, and shows how that goes.
#pragma once

#include <atomic>

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ModelSaver : public QWidget {
  Q_OBJECT

 public:
  ModelSaver(VolunteerModel& model, PublicKey project);
  ~ModelSaver() override { stop_.request_stop(); }

  // The button that starts the saving belongs in the card's own row of buttons.
  QPushButton* button() const { return button_; }
  void show_project(const ProjectStatus& status);

 private:
  void save(const Path& target);
  void write(const Path& folder, const Path& target);
  void end(const QString& problem);
  void show_progress();

  VolunteerModel& model_;
  PublicKey project_;
  std::string name_;
  Path saved_;
  std::stop_source stop_;
  // This is the percentage of the download that is done, or -1 while the file is written.
  std::shared_ptr<std::atomic<int64_t>> percent_ = std::make_shared<std::atomic<int64_t>>();
  QTimer progress_timer_;
  QPushButton* button_ = make_button("save_model", tr("Save for LM Studio or Ollama…"));
  Notice* saving_ = new Notice("saving_model", tr("Cancel"));
  Notice* done_ = new Notice("saved_model", tr("Open folder"));
  Notice* problem_ = new Notice("saving_problem");
  TaskQueue writes_;
};

}  // namespace lullwork
