// What a project says about itself: who runs it, what it trains, and what it costs a volunteer.
#pragma once

#include "core/protocol/messages/project_messages.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ProjectFacts : public QWidget {
  Q_OBJECT

 public:
  ProjectFacts();
  void show_status(const ProjectStatus& status);

 private:
  Label* description_ = named(Label::paragraph(), "description");
  Figure* owner_ = new Figure("owner", tr("Run by"), Type::strong);
  Figure* licence_ = new Figure("licence", tr("Licence"), Type::strong);
  Figure* model_ = new Figure("model", tr("Model"), Type::strong);
  Figure* volunteers_ = new Figure("volunteers", tr("Volunteers"), Type::strong);
  Figure* disk_ = new Figure("disk_cost", tr("Disk"), Type::strong);
  Figure* traffic_ = new Figure("traffic_cost", tr("Traffic"), Type::strong);
  Figure* download_ = new Figure("download_cost", tr("First download"), Type::strong);
  Figure* memory_ = new Figure("memory_cost", tr("GPU memory"), Type::strong);
};

}  // namespace lullwork
