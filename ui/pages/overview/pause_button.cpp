#include "ui/pages/overview/pause_button.h"

#include <QPainter>

namespace lullwork {
namespace {

class ArrowButton : public QPushButton {
 protected:
  void paintEvent(QPaintEvent* event) override {
    QPushButton::paintEvent(event);
    QPainter painter(this);
    paint_icon(painter, "down", {(width() / 2.0) - 9, (height() / 2.0) - 9, 18, 18}, colours().on_accent);
  }
};

}  // namespace

PauseButton::PauseButton(VolunteerModel& model)
    : model_(model),
      hour_(add_choice("pause_hour", tr("Pause for an hour"), Pause::timed)),
      open_ended_(add_choice("pause_until_resumed", tr("Pause until I resume"), Pause::until_resumed)),
      after_unit_(add_choice("finish_and_stop", tr("Pause after this piece of work"), Pause::after_unit)) {
  auto* const arrow = named(new ArrowButton(), "pause_options", tr("Other ways to pause"));
  set_emphasis(*arrow, Emphasis::primary);
  arrow->setAutoDefault(true);
  arrow->setFixedSize(34, 48);
  pause_->setFont(font_of(TextStyle::heading));
  pause_->setMinimumSize(112, 48);
  setLayout(row({pause_, arrow}, 2));
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  connect(pause_, &QPushButton::clicked, this,
          [this] { model_.pause(is_paused(model_.view()) ? Pause::none : Pause::until_resumed); });
  connect(arrow, &QPushButton::clicked, this,
          [this] { menu_->popup(mapToGlobal(QPoint(width() - menu_->sizeHint().width(), height() + 4))); });
}

QAction* PauseButton::add_choice(const QString& name, const QString& text, Pause kind) {
  QAction* const action = menu_->addAction(text, this, [this, kind] { model_.pause(kind); });
  action->setObjectName(name);
  return action;
}

void PauseButton::refresh() {
  const VolunteerView& view = model_.view();
  pause_->setText(is_paused(view) ? tr("Resume") : tr("Pause"));
  hour_->setEnabled(view.preferences.pause != Pause::timed);
  open_ended_->setEnabled(view.preferences.pause != Pause::until_resumed);
  after_unit_->setEnabled(!is_paused(view) && view.activity != Activity::paused);
}

}  // namespace lullwork
