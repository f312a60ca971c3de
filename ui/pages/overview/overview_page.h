// The Overview page shows at a glance what the volunteer is doing.
#pragma once

#include "ui/pages/page.h"

namespace lullwork {

class AwayCard;
class AwayTracker;
class DeviceCard;
class FinishedCard;
class LearningCards;
class PracticeCard;
class StatusCard;

class OverviewPage : public Page {
  Q_OBJECT

 public:
  OverviewPage(VolunteerModel& model, AwayTracker& away);

 private:
  void refresh() override;
  void show_notices();

  StatusCard* status_;
  AwayCard* away_;
  KeyedWidgets<FinishedCard> finished_{stack({})};
  Notice* update_ = new Notice("new_version", tr("Open the download page"));
  Notice* no_gpu_ = new Notice("no_gpu", tr("Use the CPU"));
  Notice* settings_problem_ = new Notice("settings_problem");
  Notice* history_problem_ = new Notice("history_problem");
  Notice* problem_ = new Notice("work_problem", tr("Try again"));
  KeyedWidgets<DeviceCard> gpus_{new Columns(340)};
  // These are the CPU and the integrated GPUs. They collapse to one line, so each has a row of its own.
  KeyedWidgets<DeviceCard> minor_devices_{stack({})};
  LearningCards* learning_;
  PracticeCard* practice_;
  QWidget* filler_ = new QWidget();
};

}  // namespace lullwork
