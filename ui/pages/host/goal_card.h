// This card asks what the owner's model should learn.
#pragma once

#include <QButtonGroup>

#include "core/owner/host/project_form.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class GoalCard : public Card {
  Q_OBJECT

 public:
  GoalCard();
  Goal goal() const { return static_cast<Goal>(group_->checkedId()); }
  void set_goal(Goal goal);
  // Says what data the goal needs.
  QString data_advice() const;

 signals:
  void chosen();

 private:
  QButtonGroup* group_ = new QButtonGroup(this);
  Label* explanation_ = named(Label::paragraph({}, Tone::muted), "goal_text");
};

}  // namespace lullwork
