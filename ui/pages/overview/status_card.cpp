#include "ui/pages/overview/status_card.h"

#include <QPainter>

#include "core/base/clock.h"

namespace lullwork {

StatusCard::StatusCard(VolunteerModel& model) : model_(model), pause_(new PauseButton(model)) {
  join_->setFont(font_of(TextStyle::heading));
  join_->setMinimumSize(join_->sizeHint().width(), 48);

  start_now_->setToolTip(
      tr("Your current projects will train for the next hour, even while you use the PC. Training still pauses for "
         "games."));
  details_button_->setCheckable(true);
  details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  body().setSpacing(8);
  QBoxLayout* const actions = row({start_now_, details_button_, LayoutItem::spacer()}, 4);
  actions->setContentsMargins(0, 4, 0, 0);
  add({row({stack({badge_, LayoutItem::spacer()}),
            {stack({headline_, sentence_, actions, LayoutItem::spacer()}, 2), 1},
            stack({pause_, join_, LayoutItem::spacer()}, 0)},
           18),
       details_, started_});

  second_.setSingleShot(true);

  connect(&second_, &QTimer::timeout, this, &StatusCard::show_countdown);
  connect(details_button_, &QPushButton::toggled, this, &StatusCard::refresh);
  connect(start_now_, &QPushButton::clicked, this, [this] { model_.work_now(true); });
  connect(started_, &Notice::action_clicked, this, [this] { model_.work_now(false); });
  connect(join_, &QPushButton::clicked, this, &StatusCard::project_wanted);
}

void StatusCard::refresh() {
  const VolunteerView& view = model_.view();
  const bool no_project =
      view.projects.empty() || view.pause_reason == PauseReason::no_project || project_just_finished(view) != nullptr;
  const Condition condition = condition_of(view);
  badge_->show_icon(condition.icon, condition.level);
  headline_->set(condition.title);
  show_countdown();
  details_->set(display_text(view.details));
  details_->setVisible(details_button_->isChecked() && !view.details.empty());
  details_button_->setHidden(view.details.empty());

  join_->setVisible(no_project);
  pause_->setHidden(no_project);
  const bool all_wait = can_start_now(view) && view.activity == Activity::paused;
  pause_->refresh(all_wait ? Emphasis::normal : Emphasis::primary);
  start_now_->setVisible(can_start_now(view));
  start_now_->setText(all_wait ? tr("Start now") : tr("Start my other projects too"));
  set_emphasis(*start_now_, all_wait ? Emphasis::primary : Emphasis::quiet);
  started_->set_message(is_paused(view) ? QString() : Wording::started_projects(view), Tone::accent);
}

void StatusCard::show_countdown() {
  const VolunteerView& view = model_.view();
  const QString countdown = countdown_sentence(view, unix_time());
  // The countdown to idleness says all that the sentence does.
  const bool replaces = !countdown.isEmpty() && view.pause_reason == PauseReason::in_use;
  sentence_->set(replaces ? countdown : (elided(status_sentence(view), 240) + ' ' + countdown).trimmed());
  if (!countdown.isEmpty() && isVisible() && model_.watched() && !second_.isActive()) second_.start(1000);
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
