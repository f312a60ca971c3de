#include "tests/support/programs.h"

#include <QTest>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/process/this_process.h"

namespace lullwork {
namespace {
constexpr int limit_ms = 120'000;
}

Json Finished::json() const {
  if (status != 0) fail("Exit status {}: {}", status, err);
  return Json::parse(out);
}

Running::Running(const Path& program, const Words& arguments, const std::map<std::string, std::string>& environment) {
  QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
  for (const auto& [name, value] : environment) variables.insert(name.c_str(), value.c_str());
  QStringList words;
  for (const std::string& argument : arguments) words << QString::fromStdString(argument);
  process_.setProcessEnvironment(variables);
  process_.start(QString::fromStdString(program.string()), words);
  if (!process_.waitForStarted()) fail("Cannot start {}.", program.string());
}

Running::Running(const Words& arguments) : Running(sibling_program("lullwork"), arguments) {}

Running::~Running() {
  process_.kill();
  process_.waitForFinished();
}

std::string Running::first_line() {
  while (!process_.canReadLine()) {
    if (!process_.waitForReadyRead(limit_ms)) fail("No line came: {}", process_.readAllStandardError().toStdString());
  }
  return process_.readLine().trimmed().toStdString();
}

Finished Running::finish() {
  const bool ended = QTest::qWaitFor([&] { return process_.state() == QProcess::NotRunning; }, limit_ms);
  return {ended && process_.exitStatus() == QProcess::NormalExit ? process_.exitCode() : -1,
          process_.readAllStandardOutput().toStdString(), process_.readAllStandardError().toStdString()};
}

Finished run_lullwork(const Words& arguments) { return Running(arguments).finish(); }

}  // namespace lullwork
