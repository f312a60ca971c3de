#include "ui/desktop.h"

#include <QApplication>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "ui/translations.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

// The window waits this long for the settings, so that it opens in the right theme and on the right page.
constexpr int settings_timeout_ms = 300;

VolunteerOptions with_theme_installed(VolunteerOptions options) {
  // A process without a locale gets the C locale, which does not group digits.
  if (QLocale().language() == QLocale::C) QLocale::setDefault(QLocale(QLocale::English));
  QApplication::setQuitOnLastWindowClosed(false);
  install_theme();
  return options;
}

}  // namespace

Desktop::Desktop(VolunteerOptions options, const LaunchRequest& launch)
    : host_(options.home),
      model_(with_theme_installed(std::move(options))),
      window_(model_, host_),
      tray_(model_),
      notifier_(model_) {
  show_anyway_.setSingleShot(true);
  hosting_farewell_.setSingleShot(true);
  connect(&hosting_farewell_, &QTimer::timeout, this, &Desktop::stay_awake_if_hosting);
  connect(&show_anyway_, &QTimer::timeout, &window_, &MainWindow::bring_to_front);
  connect(&model_, &VolunteerModel::changed, this, &Desktop::on_model_changed);
  connect(&model_, &VolunteerModel::closing, this, [this] {
    show_anyway_.stop();
    // Moving the focus saves a setting that is still being typed.
    window_.setFocus();
    window_.hide();
    tray_.hide();
    host_.wizard().go_back();
  });
  connect(&model_, &VolunteerModel::closed, this, [this] { emit finished(failed_ ? 1 : 0); });
  connect(&window_, &MainWindow::dismissed, this, &Desktop::explain_closing, Qt::QueuedConnection);
  connect(&tray_, &Tray::window_wanted, &window_, &MainWindow::bring_to_front);
  connect(&notifier_, &Notifier::notification_ready, &tray_, &Tray::notify);
  connect(&window_, &MainWindow::quit_wanted, this, &Desktop::quit);
  connect(&tray_, &Tray::quit_wanted, this, &Desktop::quit);
  connect(&host_, &HostModel::interrupted, this, &Desktop::report_hosting_stopped);
  connect(&host_, &HostModel::changed, this, &Desktop::stay_awake_if_hosting);
  handle_launch(launch);
}

// Hiding a window ends edits and moves the focus, so it must happen while the pages still exist to handle those events.
Desktop::~Desktop() { model_.close(); }

void Desktop::handle_launch(const LaunchRequest& launch) {
  launches_.push_back(launch);
  if (model_.running()) {
    handle_pending_launches();
  } else if (!launch.hidden) {
    show_anyway_.start(settings_timeout_ms);
  }
}

void Desktop::on_model_changed() {
  const bool failed = model_.phase() == VolunteerModel::Phase::failed;
  if (failed && !failed_) {
    qCritical("%s", qUtf8Printable(model_.failure()));
    // Even a hidden start must show its failure.
    window_.bring_to_front();
  }
  failed_ = failed;
  if (!model_.running()) return;
  // Hosting resumes only now, because the home may have belonged to another process until the volunteer locked it.
  host_.restore_if_used();
  stay_awake_if_hosting();
  choose_theme(model_.view().preferences.theme);
  handle_pending_launches();
}

void Desktop::stay_awake_if_hosting() {
  const HostView& hosted = host_.view();
  const bool was_training = std::exchange(hosts_training_, hosted.serving && !hosted.status.finished());
  if (was_training && hosted.status.finished()) hosting_farewell_.start(std::chrono::hours(1));
  model_.set_hosting(hosts_training_ || (hosted.serving && hosting_farewell_.isActive()));
}

void Desktop::handle_pending_launches() {
  for (const LaunchRequest& launch : std::exchange(launches_, {})) {
    show_anyway_.stop();
    if (launch.start) model_.change([](Preferences& preferences) { preferences.welcomed = true; });
    if (launch.start && !launch.link.isEmpty()) {
      try {
        model_.join(parse_invite(launch.link.toStdString()), true);
      } catch (const Error&) {
        // The join card explains what is wrong with the link.
        window_.open_invite(launch.link);
      }
    } else if (!launch.link.isEmpty()) {
      window_.open_invite(launch.link);
    }
    if (!launch.hidden) window_.bring_to_front();
  }
}

void Desktop::explain_closing() {
  // Nothing could bring back a rehearsal's window, and an app that failed to start has nothing to keep running.
  if (failed_ || model_.overrides().rehearsal) return model_.close();
  if (!model_.running() || model_.view().preferences.told_of_closing || qApp->isSavingSession()) return;
  model_.change([](Preferences& preferences) { preferences.told_of_closing = true; });
  const QString way_back = QSystemTrayIcon::isSystemTrayAvailable()
                               ? tr("Click its tray icon to open the window again.")
                               : tr("This desktop has no tray, so start Lullwork again to open the window.");
  const QString text =
      host_.view().serving
          ? tr("Lullwork keeps hosting and donating while the window is closed. %1 Choose Quit to stop both.")
          : tr("Lullwork keeps donating while the window is closed. %1 Choose Quit to stop it.");
  ask(&window_, {tr("Lullwork keeps running"), text.arg(way_back), tr("Quit"), tr("Keep running")},
      [this] { model_.close(); });
}

void Desktop::quit() {
  const HostView& hosted = host_.view();
  Question question{.yes = tr("Quit"), .no = tr("Keep running")};
  if (hosted.serving && !hosted.status.finished()) {
    question.title = tr("Quit, and stop hosting %1?").arg(elided(display_text(hosted.status.name), 60));
    question.text =
        tr("Your volunteers will have to wait until you start Lullwork again. Nothing is lost, and the invite stays "
           "the same. To keep hosting, just close the window.");
  } else if (host_.wizard().step() == ProjectWizard::Step::creating) {
    question.title = tr("Quit while your project is being created?");
    question.text =
        tr("Your form is saved on the Host page. When you start the project again, it continues from here.");
  } else {
    return model_.close();
  }
  window_.bring_to_front();
  if (!quit_question_.isNull() && quit_question_->isVisible()) return;
  quit_question_ = ask(&window_, question, [this] { model_.close(); });
}

void Desktop::report_hosting_stopped(const QString& why) {
  emit model_.error_reported(why);
  if (model_.view().preferences.notifications)
    emit notifier_.notification_ready(tr("Hosting has stopped"), elided(why, 200));
}

int run_desktop(VolunteerOptions options, const LaunchRequest& launch) {
  options.home = std::filesystem::absolute(options.home.empty() ? user_data_folder() : options.home);
  std::optional<SingleInstance> instance;
  if (!options.overrides.rehearsal && instance.emplace(options.home).forward_to_running_app(launch)) return 0;

  const std::stop_token terminated = stop_on_signal();
  refuse_suspension("Suspended, Lullwork could not give the GPU back. Pause it in the window, or quit with Ctrl-C.");
  if (options.overrides.rehearsal) terminate_when_stdin_ends();
  install_translations(QLocale(), QCoreApplication::applicationDirPath() + "/translations");
  Desktop desktop(std::move(options), launch);
  VolunteerModel* const model = &desktop.model();
  const std::stop_callback quit(
      terminated, [model] { QMetaObject::invokeMethod(model, &VolunteerModel::close, Qt::QueuedConnection); });
  QObject::connect(&desktop, &Desktop::finished, qApp, &QCoreApplication::exit);
  if (instance) {
    QObject::connect(&*instance, &SingleInstance::launched, &desktop, &Desktop::handle_launch);
    QObject::connect(model, &VolunteerModel::closing, &*instance, &SingleInstance::stop_listening);
  }
  return QApplication::exec();
}

}  // namespace lullwork
