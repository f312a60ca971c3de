// This widget starts the saving of a project's model for LM Studio or Ollama, and shows how that goes.
#pragma once

#include "ui/model/model_saves.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ModelSaver : public QWidget {
  Q_OBJECT

 public:
  ModelSaver(VolunteerModel& model, PublicKey project);

  // The button that starts the saving belongs in the card's own row of buttons.
  QPushButton* button() const { return button_; }
  void show_project(const ProjectStatus& status);

 private:
  void refresh();

  ModelSaves& saves_;
  PublicKey project_;
  std::string name_;
  QTimer progress_timer_;
  QPushButton* button_ = make_button("save_model", tr("Save for LM Studio or Ollama…"));
  Notice* saving_ = new Notice("saving_model", tr("Cancel"));
  Notice* done_ = new Notice("saved_model", tr("Open folder"));
  Notice* problem_ = new Notice("saving_problem");
};

}  // namespace lullwork
