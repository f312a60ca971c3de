// This card takes an invite and previews the project, so that the user knows what joining means before they join.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/pages/projects/project_facts.h"
#include "ui/widgets/project_icon.h"

namespace lullwork {

class JoinCard : public Card {
  Q_OBJECT

 public:
  explicit JoinCard(VolunteerModel& model);
  void open_invite(const QString& text);

 signals:
  void joined();

 private:
  enum class Step : uint8_t { empty, asking, previewing };

  void go_to(Step step);
  void read_invite(bool show_errors);
  void show_preview(const ProjectPreview& preview);
  void join(bool donating);
  void clear();

  VolunteerModel& model_;
  Step step_ = Step::empty;
  Invite invite_;
  std::string project_name_;

  QLineEdit* field_ = make_field("invite", tr("Invite"), tr("Paste an invite link, or the whole message"));
  QPushButton* look_ = make_button("preview", tr("Preview"));
  Notice* problem_ = new Notice("invite_problem");
  Notice* asking_ = new Notice("asking", tr("Cancel"));
  QWidget* preview_ = nullptr;
  Label* name_ = named(new Label({}, TextStyle::figure), "preview_name");
  ProjectIcon* icon_ = new ProjectIcon(48);
  Label* address_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "preview_address");
  QPushButton* watch_ = make_button("watch", tr("Only watch"));
  ProjectFacts* facts_ = new ProjectFacts();
  Notice* note_ = new Notice("preview_remark");
  QPushButton* join_ = make_button("join", tr("Join and donate"), Emphasis::primary);
};

}  // namespace lullwork
