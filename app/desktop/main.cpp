// This is lullwork-desktop, the window in which people donate to projects and host their own.
#include <QApplication>
#include <QCommandLineParser>
#include <iostream>

#include "core/base/process/this_process.h"
#include "core/base/version.h"
#include "ui/desktop.h"

namespace lullwork {
namespace {

void declare_options(QCommandLineParser& parser) {
  parser.setApplicationDescription(
      "Lend this PC to Lullwork projects.\nExample: lullwork-desktop 'https://poems.example:7355/#key=...'");
  parser.addPositionalArgument("LINK", "Preview the project of this invite link before joining it.", "[LINK]");
  parser.addOptions(
      {{{"h", "help"}, "Show this help."},
       {"version", "Show the version."},
       {"home", "Keep your identity, settings and history in this folder.", "DIR"},
       {"device", "Train on this device: auto (as in the settings), cpu, cuda:N or vulkan:N.", "DEVICE", "auto"},
       {"threads", "Use this many CPU threads. By default the settings decide.", "N", "0"},
       {"start", "Join LINK at once, and skip the welcome."},
       {"always", "Work even while the PC is in use, and outside the schedule."},
       {"hidden", "Start without showing the window."}});
  // A rehearsal passes this flag, because its volunteers must neither outlive it nor keep it waiting.
  QCommandLineOption in_rehearsal("in-rehearsal");
  in_rehearsal.setFlags(QCommandLineOption::HiddenFromHelp);
  parser.addOption(in_rehearsal);
}

// Returns what is wrong with the command line, or an empty string if it is valid.
QString usage_error(QCommandLineParser& parser) {
  if (!parser.parse(QCoreApplication::arguments())) return parser.errorText();
  if (parser.positionalArguments().size() > 1) return "Give one LINK at most, in quotes.";
  bool is_number = false;
  if (parser.value("threads").toUShort(&is_number) > 1024 || !is_number) return "--threads takes a number up to 1024.";
  if (!is_device_name(parser.value("device").toStdString())) return "--device takes auto, cpu, cuda:N or vulkan:N.";
  return {};
}

int run(const QCommandLineParser& parser) {
  const bool rehearsal = parser.isSet("in-rehearsal");
  return run_desktop({.home = parser.value("home").toStdString(),
                      .overrides = {.device = parser.value("device").toStdString(),
                                    .cpu_without_gpu = rehearsal,
                                    .threads = parser.value("threads").toInt(),
                                    .always = parser.isSet("always"),
                                    .rehearsal = rehearsal}},
                     {.link = parser.positionalArguments().value(0),
                      .start = parser.isSet("start"),
                      .hidden = parser.isSet("hidden")});
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  lullwork::prepare_standard_streams();
  QCommandLineParser parser;
  lullwork::declare_options(parser);
  {
    // A console application is enough here, so help and usage errors work without a display.
    const QCoreApplication console(argc, argv);
    if (const QString error = lullwork::usage_error(parser); !error.isEmpty()) {
      std::cerr << (error + '\n' + parser.helpText()).toStdString();
      return 2;
    }
    if (parser.isSet("help") || parser.isSet("version")) {
      std::cout << (parser.isSet("help") ? parser.helpText().toStdString() : lullwork::this_version() + "\n");
      return 0;
    }
  }
  // The window needs no OpenGL, whose driver would take tens of megabytes and open a context on the GPU.
  qputenv("QT_XCB_GL_INTEGRATION", "none");
  const QApplication application(argc, argv);
  QApplication::setApplicationName("Lullwork");
  QApplication::setApplicationVersion(QString::fromStdString(lullwork::this_version()));
  // A Linux desktop uses this name to find the window's icon and its menu entry.
  QApplication::setDesktopFileName("lullwork");
  try {
    return lullwork::run(parser);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
