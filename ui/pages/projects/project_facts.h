// This widget shows what a project says about itself: who runs it, what it trains, and what it costs a volunteer.
#pragma once

#include "core/protocol/messages/project_messages.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ProjectFacts : public QWidget {
  Q_OBJECT

 public:
  ProjectFacts();
  // The practice project uses no network.
  void show_status(const ProjectStatus& status, bool is_practice = false);

 private:
  Label* description_ = named(Label::paragraph(), "description");
  StatTile* owner_ = new StatTile("owner", tr("Run by"), TextStyle::strong);
  StatTile* licence_ = new StatTile("licence", tr("Licence"), TextStyle::strong);
  StatTile* model_ = new StatTile("model", tr("Model size"), TextStyle::strong);
  StatTile* volunteers_ = new StatTile("volunteers", tr("Volunteers"), TextStyle::strong);
  StatTile* disk_ = new StatTile("disk_cost", tr("Disk space"), TextStyle::strong);
  StatTile* traffic_ = new StatTile("traffic_cost", tr("Internet traffic"), TextStyle::strong);
  StatTile* duration_ = new StatTile("duration", tr("Time left"), TextStyle::strong);
  StatTile* memory_ = new StatTile("memory_cost", tr("GPU memory"), TextStyle::strong);
};

}  // namespace lullwork
