#include "ui/widgets/segmented_control.h"

#include "ui/widgets/layouts.h"

namespace lullwork {

SegmentedControl::SegmentedControl(const QString& name, const std::vector<Choice>& options, Emphasis emphasis) {
  QBoxLayout* const buttons = row({}, 4);
  for (const Choice& option : options) {
    QPushButton* const button = make_button(name + '_' + option.key, option.text, emphasis);
    button->setCheckable(true);
    group_->addButton(button, buttons->count());
    buttons->addWidget(button);
  }
  setLayout(buttons);
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  choose(0);
}

}  // namespace lullwork
