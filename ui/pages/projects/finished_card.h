// This card thanks the volunteer for a finished project, and shows their part in it and what the model learnt.
#pragma once

#include "ui/pages/projects/model_saver.h"
#include "ui/widgets/project_icon.h"
#include "ui/widgets/text_box.h"

namespace lullwork {

class FinishedCard : public Card {
  Q_OBJECT

 public:
  FinishedCard(VolunteerModel& model, PublicKey key);
  void show_record(const FinishedProject& record);

 private:
  void show_samples(const ProjectStatus& status);
  void show_model(const FinishedProject& record);
  void share();

  VolunteerModel& model_;
  PublicKey key_;
  ProjectIcon* icon_ = new ProjectIcon(48);
  Label* name_ = named(new Label({}, TextStyle::heading), "project_name");
  Label* thanks_ = named(Label::paragraph({}, Tone::muted), "thanks");
  StatTile* share_ = new StatTile("own_share", tr("Your share"), TextStyle::figure);
  StatTile* rank_ = new StatTile("final_rank", tr("Your rank"), TextStyle::figure);
  StatTile* tokens_ = new StatTile("own_tokens", tr("Text that you trained"), TextStyle::figure);
  TextBox* first_sample_ = named(new TextBox(), "first_sample", tr("What the model wrote at the start"));
  TextBox* last_sample_ = named(new TextBox(), "last_sample", tr("What the model writes now"));
  std::pair<std::string, std::string> shown_samples_;
  Label* model_note_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "model_note");
  QPushButton* chat_ = make_button("chat_with", tr("Chat with it"), Emphasis::primary);
  QPushButton* leave_ = make_button("leave", tr("Leave…"), Emphasis::quiet);
  ModelSaver* saver_;
};

}  // namespace lullwork
