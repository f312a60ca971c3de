// This card shows one joined project: its progress, its share of this PC's time, and the button to leave it.
#pragma once

#include <QSlider>

#include "core/base/hex_id.h"
#include "ui/model/volunteer_model.h"
#include "ui/pages/projects/model_saver.h"
#include "ui/pages/projects/project_facts.h"
#include "ui/widgets/project_icon.h"

namespace lullwork {

// Leaves the project if the user confirms that.
void ask_to_leave(VolunteerModel& model, QWidget* parent, const PublicKey& key);

class ProjectCard : public Card {
  Q_OBJECT

 public:
  ProjectCard(VolunteerModel& model, PublicKey key);
  void show_project(const ProjectView& project);

 private:
  void show_state(const ProjectView& project);
  void show_connection(const ProjectView& project);
  void show_share(const ProjectView& project);
  void send_share();

  VolunteerModel& model_;
  PublicKey key_;
  // The controls were last set to these values. A refresh sets them again only after a change, so that edits survive.
  std::optional<std::pair<bool, int64_t>> shown_share_;

  ProjectIcon* icon_ = new ProjectIcon(40);
  Badge* state_icon_ = new Badge(26);
  Label* name_ = named(new Label({}, TextStyle::heading), "project_name");
  Label* state_ = named(new Label({}, TextStyle::strong), "project_state");
  Label* progress_text_ = named(Label::paragraph({}, Tone::muted), "project_progress_text");
  QProgressBar* progress_ = make_bar("project_progress", tr("The project's progress"));
  Notice* problem_ = new Notice("project_problem", tr("Try again"));
  Notice* unreachable_ = new Notice("project_unreachable");
  Notice* news_ = new Notice("project_news");
  Notice* waiting_ = new Notice("project_waiting", tr("Start now"));
  Notice* started_ = new Notice("project_started", tr("Wait until I am away"));
  Notice* paused_ = new Notice("project_held");
  ProjectFacts* facts_ = new ProjectFacts();
  QCheckBox* donate_ = make_switch("donate", {});
  QSlider* share_ = named(new QSlider(Qt::Horizontal), "share", tr("Share of this PC's time"));
  Label* share_text_ = named(new Label({}, TextStyle::body, Tone::muted), "share_text");
  QPushButton* details_ = make_button("details", tr("Details"), Emphasis::quiet);
  QPushButton* copy_ = make_button("copy_invite", tr("Copy invite"), Emphasis::quiet);
  QPushButton* chat_ = make_button("chat_with", tr("Chat"), Emphasis::quiet);
  QPushButton* community_ = make_button("community", tr("Community"), Emphasis::quiet);
  ModelSaver* saver_ = new ModelSaver(model_, key_);
};

}  // namespace lullwork
