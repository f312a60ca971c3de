// lullwork-desktop: the volunteer's window.
#include <QApplication>
#include <QCommandLineParser>
#include <QLocale>
#include <QMessageBox>
#include <iostream>

#include "core/base/this_process.h"
#include "ui/main_window.h"

namespace lullwork {
namespace {

void declare_options(QCommandLineParser& parser) {
  parser.setApplicationDescription(
      "Lend this PC to a Lullwork project.\nExample: lullwork-desktop 'https://poems.example:7355/#key=...'");
  parser.addPositionalArgument("LINK", "A project's invite link.", "[LINK]");
  parser.addOptions({{{"h", "help"}, "Show this help."},
                     {"version", "Show the version."},
                     {"home", "Where your identity and history are.", "DIR"},
                     {"device", "auto, cpu or cuda:N.", "DEVICE", "auto"},
                     {"threads", "CPU threads (default: half the cores).", "N", "0"},
                     {"start", "Start training without waiting for the button."},
                     {"always", "Work even while the PC is in use. This version does so without the flag too."}});
  // A rehearsal's volunteers must neither outlive it nor keep it waiting.
  QCommandLineOption in_rehearsal("in-rehearsal");
  in_rehearsal.setFlags(QCommandLineOption::HiddenFromHelp);
  parser.addOption(in_rehearsal);
}

int show_window(const QCommandLineParser& parser) {
  const std::stop_callback quit(stop_on_signal(),
                                [] { QMetaObject::invokeMethod(qApp, &QApplication::quit, Qt::QueuedConnection); });
  if (parser.isSet("in-rehearsal")) terminate_when_stdin_ends();
  try {
    VolunteerModel model({.home = parser.value("home").toStdString(), .threads = parser.value("threads").toInt()},
                         parser.value("device").toStdString());
    MainWindow window(model, parser.positionalArguments().value(0).toStdString());
    if (parser.isSet("start")) model.start();
    window.show();
    return QApplication::exec();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    QMessageBox message(QMessageBox::Critical, "Lullwork", QString::fromUtf8(error.what()));
    message.setTextFormat(Qt::PlainText);
    message.exec();
    return 1;
  }
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  QCommandLineParser parser;
  lullwork::declare_options(parser);
  {
    // Help and usage errors need no display.
    const QCoreApplication console(argc, argv);
    bool threads_valid = false;
    const bool parsed = parser.parse(QCoreApplication::arguments());
    if (!parsed || parser.positionalArguments().size() > 1 || parser.value("threads").toUShort(&threads_valid) > 1024 ||
        !threads_valid) {
      std::cerr << (parser.errorText() + '\n' + parser.helpText()).toStdString();
      return 2;
    }
    if (parser.isSet("help") || parser.isSet("version")) {
      std::cout << (parser.isSet("help") ? parser.helpText().toStdString() : LULLWORK_VERSION "\n");
      return 0;
    }
  }
  const QApplication application(argc, argv);
  QApplication::setApplicationName("Lullwork");
  // The C locale, which is what no locale at all gives, does not group digits.
  if (QLocale().language() == QLocale::C) QLocale::setDefault(QLocale(QLocale::English));
  return lullwork::show_window(parser);
}
