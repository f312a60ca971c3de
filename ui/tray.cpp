#include "ui/tray.h"

#include "ui/look/theme.h"
#include "ui/system_notification.h"

namespace lullwork {

Tray::Tray(VolunteerModel& model) : model_(model) {
  state_ = add("tray_state", {}, [] {});
  state_->setEnabled(false);
  add("tray_open", tr("Open Lullwork"), [this] { emit window_wanted(); });
  menu_.addSeparator();
  start_now_ = add("tray_start_now", tr("Start now"), [this] { model_.work_now(true); });
  end_now_ = add("tray_end_work_now", tr("Wait until I am away"), [this] { model_.work_now(false); });
  resume_ = add("tray_resume", tr("Resume"), [this] { model_.pause(Pause::none); });
  add("tray_pause_hour", tr("Pause for an hour"), [this] { model_.pause(Pause::timed); });
  add("tray_pause", tr("Pause until I resume"), [this] { model_.pause(Pause::until_resumed); });
  finish_ = add("tray_finish", tr("Pause after this piece of work"), [this] { model_.pause(Pause::after_unit); });
  menu_.addSeparator();
  add("tray_quit", tr("Quit"), [this] { emit quit_wanted(); });

  icon_.setContextMenu(&menu_);
  connect(&icon_, &QSystemTrayIcon::activated, this, [this](QSystemTrayIcon::ActivationReason reason) {
    if (reason == QSystemTrayIcon::Trigger) emit window_wanted();
  });
  connect(&model, &VolunteerModel::changed, this, &Tray::refresh);
  refresh();
  icon_.show();
}

QAction* Tray::add(const QString& name, const QString& text, const std::function<void()>& action) {
  QAction* const item = menu_.addAction(text, this, action);
  item->setObjectName(name);
  return item;
}

void Tray::notify(const QString& title, const QString& text) { show_system_notification(icon_, title, text); }

void Tray::refresh() {
  const VolunteerView& view = model_.view();
  const bool failed = model_.phase() == VolunteerModel::Phase::failed;
  // The window shows a finished project in the colour of work, but in the tray that would mean training.
  const StatusLevel own = project_just_finished(view) != nullptr ? StatusLevel::idle : condition_of(view).level;
  const StatusLevel level = failed ? StatusLevel::error : own;
  if (std::exchange(level_, level) != level) icon_.setIcon(application_icon(level));
  state_->setText(failed ? tr("Lullwork cannot start") : condition_of(view).title);
  const QString tip =
      without_markup(tr("Lullwork: %1").arg(elided(failed ? model_.failure() : status_sentence(view), 120)));
  if (tip != icon_.toolTip()) icon_.setToolTip(tip);
  start_now_->setVisible(can_start_now(view));
  end_now_->setVisible(!is_paused(view) && !Wording::started_projects(view).isEmpty());
  resume_->setVisible(is_paused(view));
  finish_->setEnabled(!is_paused(view) && view.activity != Activity::paused);
}

}  // namespace lullwork
