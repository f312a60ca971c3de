// The Projects page lists the projects that this PC has joined or helped to finish, and lets the user join more.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class FinishedCard;
class JoinCard;
class PracticeCard;
class ProjectCard;

class ProjectsPage : public Page {
  Q_OBJECT

 public:
  explicit ProjectsPage(VolunteerModel& model);
  void open_invite(const QString& text) override;

 private:
  void refresh() override;

  JoinCard* join_;
  PracticeCard* practice_;
  KeyedWidgets<ProjectCard> cards_{stack({}, gap)};
  KeyedWidgets<FinishedCard> records_{stack({}, gap)};
};

}  // namespace lullwork
