#include "ui/pages/overview/pause_button.h"

#include <QPainter>

namespace lullwork {
namespace {

class ArrowButton : public QPushButton {
 protected:
  void paintEvent(QPaintEvent* event) override {
    QPushButton::paintEvent(event);
    QPainter painter(this);
    const bool is_primary = property(emphasis_property).toInt() == static_cast<int>(Emphasis::primary);
    paint_icon(painter, "down", {(width() / 2.0) - 9, (height() / 2.0) - 9, 18, 18},
               is_primary ? colours().on_accent : colours().text);
  }
};

}  // namespace

PauseButton::PauseButton(VolunteerModel& model)
    : model_(model),
      arrow_(named(new ArrowButton(), "pause_options", tr("Other ways to pause"))),
      hour_(add_choice("pause_hour", tr("Pause for an hour"), Pause::timed)),
      open_ended_(add_choice("pause_until_resumed", tr("Pause until I resume"), Pause::until_resumed)),
      after_unit_(add_choice("finish_and_stop", tr("Pause after this piece of work"), Pause::after_unit)) {
  arrow_->setAutoDefault(true);
  arrow_->setFixedSize(34, 48);
  pause_->setFont(font_of(TextStyle::heading));
  pause_->setMinimumSize(112, 48);
  setLayout(row({pause_, arrow_}, 2));
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  connect(pause_, &QPushButton::clicked, this,
          [this] { model_.pause(is_paused(model_.view()) ? Pause::none : Pause::until_resumed); });
  connect(arrow_, &QPushButton::clicked, this,
          [this] { menu_->popup(mapToGlobal(QPoint(width() - menu_->sizeHint().width(), height() + 4))); });
}

QAction* PauseButton::add_choice(const QString& name, const QString& text, Pause kind) {
  QAction* const action = menu_->addAction(text, this, [this, kind] { model_.pause(kind); });
  action->setObjectName(name);
  return action;
}

void PauseButton::refresh(Emphasis emphasis) {
  for (QPushButton* const button : {pause_, arrow_}) set_emphasis(*button, emphasis);
  const VolunteerView& view = model_.view();
  pause_->setText(is_paused(view) ? tr("Resume") : tr("Pause"));
  hour_->setEnabled(view.preferences.pause != Pause::timed);
  open_ended_->setEnabled(view.preferences.pause != Pause::until_resumed);
  after_unit_->setEnabled(!is_paused(view) && view.activity != Activity::paused);
}

}  // namespace lullwork
