// A SegmentedControl is a row of buttons of which exactly one is checked.
#pragma once

#include <QButtonGroup>

#include "ui/widgets/controls.h"

namespace lullwork {

class SegmentedControl : public QWidget {
 public:
  // A button's object name joins `name` and its key, as in "theme_dark". Its id in the group is its index in `options`.
  // The first button starts checked.
  SegmentedControl(const QString& name, const std::vector<Choice>& options, Emphasis emphasis = Emphasis::normal);

  QButtonGroup* group() const { return group_; }
  int chosen() const { return group_->checkedId(); }
  void choose(int index) const { group_->button(index)->setChecked(true); }

 private:
  QButtonGroup* group_ = new QButtonGroup(this);
};

}  // namespace lullwork
