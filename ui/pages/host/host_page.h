// An owner's page: the form of a new project, then its check and plan, then the project itself.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class Dashboard;
class HostModel;
class NewProjectForm;
class OptionRow;
class ReviewCards;

class HostPage : public Page {
  Q_OBJECT

 public:
  HostPage(VolunteerModel& model, HostModel& host);

 private:
  void refresh() override;
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  QWidget* due_stage();
  void show_stage(QWidget* stage);

  HostModel& host_;
  OptionRow* sections_;
  NewProjectForm* form_;
  ReviewCards* review_;
  // Of the open project alone, so that nothing typed for one is left for the next.
  Dashboard* dashboard_ = nullptr;
  Path dashboard_folder_;
  QWidget* stage_ = nullptr;
  QBoxLayout* stages_ = stack({}, 0);
  Notice* problem_ = new Notice("host_problem");
  EmptyState* opening_ = new EmptyState("host_opening", "host");
};

}  // namespace lullwork
