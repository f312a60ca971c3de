#include "ui/pages/overview/status_card.h"

#include <QPainter>

namespace lullwork {

StatusCard::StatusCard(VolunteerModel& model) : model_(model) {
  set_emphasis(*pause_, Emphasis::primary);
  for (QPushButton* const big : {pause_, join_}) {
    big->setFont(font_of(TextStyle::heading));
    big->setMinimumSize(std::max(148, big->sizeHint().width()), 52);
  }
  // The sentence changes several times in each unit, and the page must not jump when it does.
  sentence_->setMinimumHeight(2 * sentence_->fontMetrics().lineSpacing());
  start_now_->setToolTip(
      tr("Your current projects will train for the next hour, even while you use the PC. Training still pauses for "
         "games."));
  choices_ = as_widget(row({LayoutItem::spacer(), start_now_, hour_, open_ended_, finish_}, 0));
  choices_->setMinimumWidth(1);
  body().setContentsMargins(20, 16, 20, 12);
  body().setSpacing(0);
  add({row({badge_, {stack({headline_, sentence_}, 0), 1}, pause_, join_}, 18), choices_, started_});

  const auto pauses = [this](QPushButton* button, Pause kind) {
    connect(button, &QPushButton::clicked, this, [this, kind] {
      pause_->setFocus();
      model_.pause(kind);
    });
  };
  pauses(hour_, Pause::timed);
  pauses(open_ended_, Pause::until_resumed);
  pauses(finish_, Pause::after_unit);
  connect(pause_, &QPushButton::clicked, this,
          [this] { model_.pause(is_paused(model_.view()) ? Pause::none : Pause::until_resumed); });
  connect(start_now_, &QPushButton::clicked, this, [this] { model_.work_now(true); });
  connect(started_, &Notice::action_clicked, this, [this] { model_.work_now(false); });
  connect(join_, &QPushButton::clicked, this, &StatusCard::project_wanted);
}

void StatusCard::refresh() {
  const VolunteerView& view = model_.view();
  const bool paused = is_paused(view);
  const bool no_project = view.projects.empty() || view.pause_reason == PauseReason::no_project;
  badge_->show_status(status_level_of(view));
  headline_->set(Wording::headline(view));
  sentence_->set(elided(display_text(view.sentence), 240));

  join_->setVisible(no_project);
  pause_->setHidden(no_project);
  pause_->setText(paused ? tr("Resume") : tr("Pause"));
  pause_->setToolTip(paused ? QString() : tr("Pause until resumed"));
  choices_->setHidden(no_project);
  start_now_->setVisible(can_start_now(view));
  started_->set_message(paused ? QString() : Wording::started_projects(view), Tone::accent);
  hour_->setHidden(paused && view.preferences.pause == Pause::timed);
  open_ended_->setVisible(paused && view.preferences.pause != Pause::until_resumed);
  finish_->setVisible(!paused && view.activity != Activity::paused);
}

void StatusCard::paintEvent(QPaintEvent* /*event*/) {
  const Colours& set = colours();
  QLinearGradient gradient(rect().topLeft(), rect().bottomRight());
  gradient.setColorAt(0, mixed(set.card, set.accent, 0.15F));
  gradient.setColorAt(0.8, set.card);
  QPainter painter(this);
  paint_rounded(painter, rect(), card_radius, gradient, mixed(set.border, set.accent, 0.15F));
}

}  // namespace lullwork
