// The Host page shows the form for a new project, then its data check and plan, and then the project's dashboard.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class Dashboard;
class HostModel;
class NewProjectForm;
class SegmentedControl;
class ReviewCards;

class HostPage : public Page {
  Q_OBJECT

 public:
  HostPage(VolunteerModel& model, HostModel& host);

 private:
  void refresh() override;
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  QWidget* current_stage();
  void show_stage(QWidget* stage);

  HostModel& host_;
  SegmentedControl* sections_;
  NewProjectForm* form_;
  ReviewCards* review_;
  // Each project gets a new dashboard, so that nothing typed for one project is left for the next.
  Dashboard* dashboard_ = nullptr;
  Path dashboard_folder_;
  QWidget* stage_ = nullptr;
  QBoxLayout* stages_ = stack({}, 0);
  Notice* problem_ = new Notice("host_problem");
  EmptyState* opening_ = new EmptyState("host_opening", "host");
};

}  // namespace lullwork
