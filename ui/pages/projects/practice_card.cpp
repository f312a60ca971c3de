#include "ui/pages/projects/practice_card.h"

namespace lullwork {

PracticeCard::PracticeCard(VolunteerModel& model) : model_(model) {
  add({row({{stack({title_, text_}, 4), 1}, start_}, 20)});
  connect(start_, &QPushButton::clicked, this, [this] {
    model_.start_practice();
    emit started();
  });
}

void PracticeCard::refresh(bool offered) {
  setHidden(!offered || !model_.practice_key().empty());
  title_->set(model_.view().projects.empty() ? tr("No invite yet?") : tr("Practice"));
  text_->set(model_.view().why_no_gpu.empty()
                 ? tr("Watch a tiny model learn to write. It starts at once, and nothing leaves this PC.")
                 : tr("Watch a tiny model learn to write. It starts at once and uses the CPU, for this project alone. "
                      "Nothing leaves this PC."));
  start_->setText(model_.practice_starting() ? tr("Setting it up…") : tr("Try a practice project"));
  start_->setEnabled(!model_.practice_starting());
}

}  // namespace lullwork
