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
  title_->set(model_.view().projects.empty() ? tr("Just curious?") : tr("Practice"));
  QStringList sentences = {
      tr("Watch a tiny model learn to write. It writes nonsense at first, and sentences after a few minutes.")};
  sentences << (is_paused(model_.view()) ? tr("Training starts when you resume.") : tr("Training starts right away."));
  if (!model_.view().why_no_gpu.empty()) sentences << tr("Lullwork uses the CPU, for this project only.");
  sentences << tr("Nothing leaves this PC, and practice does not count towards your record.");
  text_->set(sentences.join(' '));
  start_->setText(model_.practice_starting() ? tr("Setting it up…") : tr("Try a practice project"));
  start_->setEnabled(!model_.practice_starting());
}

}  // namespace lullwork
