#include "ui/desktop.h"

#include <QApplication>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "ui/translations.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

// The window waits this long for the settings, so that it opens in the right theme and on the right page.
constexpr int settings_patience_ms = 300;

VolunteerOptions with_look_installed(VolunteerOptions options) {
  // The C locale, which is what no locale at all gives, does not group digits.
  if (QLocale().language() == QLocale::C) QLocale::setDefault(QLocale(QLocale::English));
  QApplication::setQuitOnLastWindowClosed(false);
  install_look();
  return options;
}

}  // namespace

Desktop::Desktop(VolunteerOptions options, const Launch& launch)
    : host_(options.home),
      model_(with_look_installed(std::move(options))),
      window_(model_, host_),
      tray_(model_),
      notifier_(model_) {
  show_anyway_.setSingleShot(true);
  connect(&show_anyway_, &QTimer::timeout, &window_, &MainWindow::bring_to_front);
  connect(&model_, &VolunteerModel::changed, this, &Desktop::follow_model);
  connect(&model_, &VolunteerModel::closing, this, [this] {
    show_anyway_.stop();
    // That saves a setting that is still being typed.
    window_.setFocus();
    window_.hide();
    tray_.hide();
    host_.maker().go_back();
  });
  connect(&model_, &VolunteerModel::closed, this, [this] { emit finished(failed_ ? 1 : 0); });
  connect(&window_, &MainWindow::dismissed, this, &Desktop::explain_closing, Qt::QueuedConnection);
  connect(&tray_, &Tray::window_wanted, &window_, &MainWindow::bring_to_front);
  connect(&notifier_, &Notifier::news, &tray_, &Tray::notify);
  connect(&window_, &MainWindow::quit_wanted, this, &Desktop::quit);
  connect(&tray_, &Tray::quit_wanted, this, &Desktop::quit);
  connect(&host_, &HostModel::interrupted, this, &Desktop::tell_of_interruption);
  take(launch);
}

// Hiding a window ends edits and moves the focus, and the pages must still be whole to hear of that.
Desktop::~Desktop() { model_.close(); }

void Desktop::take(const Launch& launch) {
  launches_.push_back(launch);
  if (model_.running()) {
    carry_out_launches();
  } else if (!launch.hidden) {
    show_anyway_.start(settings_patience_ms);
  }
}

void Desktop::follow_model() {
  const bool failed = model_.phase() == VolunteerModel::Phase::failed;
  if (failed && !failed_) {
    qCritical("%s", qUtf8Printable(model_.failure()));
    // Even a hidden start must not fail in silence.
    window_.bring_to_front();
  }
  failed_ = failed;
  if (!model_.running()) return;
  // Not before, since the home may be another process's.
  host_.recall_if_used();
  choose_theme(model_.view().preferences.theme);
  carry_out_launches();
}

void Desktop::carry_out_launches() {
  for (const Launch& launch : std::exchange(launches_, {})) {
    show_anyway_.stop();
    if (launch.start) model_.change([](Preferences& preferences) { preferences.welcomed = true; });
    if (launch.start && !launch.link.isEmpty()) {
      try {
        model_.join(parse_invite(launch.link.toStdString()), true);
      } catch (const Error&) {
        // Its page says what is wrong with it.
        window_.open_invite(launch.link);
      }
    } else if (!launch.link.isEmpty()) {
      window_.open_invite(launch.link);
    }
    if (!launch.hidden) window_.bring_to_front();
  }
}

void Desktop::explain_closing() {
  // Nothing could bring back a rehearsal's window, and without a volunteer there is nothing to go on with.
  if (failed_ || model_.overrides().rehearsal) return model_.close();
  if (!model_.running() || model_.view().preferences.told_of_closing || qApp->isSavingSession()) return;
  model_.change([](Preferences& preferences) { preferences.told_of_closing = true; });
  const QString way_back = QSystemTrayIcon::isSystemTrayAvailable()
                               ? tr("Its icon in the tray brings the window back.")
                               : tr("This desktop has no tray, so start Lullwork again to bring the window back.");
  const QString text = host_.view().serving
                           ? tr("It goes on hosting and donating while the window is closed. %1 Quit stops both.")
                           : tr("It goes on donating while the window is closed. %1 Quit stops it.");
  ask(&window_, {tr("Lullwork keeps running"), text.arg(way_back), tr("Quit"), tr("Keep running")},
      [this] { model_.close(); });
}

void Desktop::quit() {
  const HostView& hosted = host_.view();
  Question question{.yes = tr("Quit"), .no = tr("Keep running")};
  if (hosted.serving && !hosted.status.finished()) {
    question.title = tr("Quit, and stop hosting %1?").arg(shortened(shown(hosted.status.name), 60));
    question.text = tr(
        "Its volunteers must wait until you start Lullwork again. Nothing is lost, and the invite stays the same. To "
        "go on hosting, just close the window.");
  } else if (host_.maker().step() == ProjectMaker::Step::making) {
    question.title = tr("Quit while your project is being made?");
    question.text = tr("The Host page keeps your form, and the work goes on from here when you start it again.");
  } else {
    return model_.close();
  }
  window_.bring_to_front();
  if (!quit_question_.isNull() && quit_question_->isVisible()) return;
  quit_question_ = ask(&window_, question, [this] { model_.close(); });
}

void Desktop::tell_of_interruption(const QString& why) {
  emit model_.complained(why);
  if (model_.view().preferences.notifications) emit notifier_.news(tr("Hosting has stopped"), shortened(why, 200));
}

int run_desktop(VolunteerOptions options, const Launch& launch) {
  options.home = std::filesystem::absolute(options.home.empty() ? user_data_folder() : options.home);
  std::optional<SingleInstance> instance;
  if (!options.overrides.rehearsal && instance.emplace(options.home).hand_over(launch)) return 0;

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
    QObject::connect(&*instance, &SingleInstance::launched, &desktop, &Desktop::take);
    QObject::connect(model, &VolunteerModel::closing, &*instance, &SingleInstance::stop_listening);
  }
  return QApplication::exec();
}

}  // namespace lullwork
