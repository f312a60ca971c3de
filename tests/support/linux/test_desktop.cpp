// This file implements the fixtures' environments, processes, display and compositor.
#include "tests/support/test_desktop.h"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <sstream>

#include "core/base/clock.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr double timeout_seconds = 60;

Command guarded(Command command) {
  command.arguments.insert(command.arguments.begin(), {"guard", command.program.string()});
  command.program = FAKE_DESKTOP;
  return command;
}

// Copies fake_desktop under another name, because a process is named after the file that was started.
Path copy_of_fake_desktop(const ScratchFolder& folder, const std::string& name) {
  Path path = folder.path() / name;
  std::filesystem::copy_file(FAKE_DESKTOP, path);
  return path;
}

// The state is the third field of /proc/ID/stat.
void wait_for_state(int64_t id, char state) {
  for (const Stopwatch waited; waited.seconds() < timeout_seconds; sleep_for(0.002)) {
    std::string line;
    std::getline(std::ifstream(formatted("/proc/{}/stat", id)), line);
    if (line.find(formatted(") {} ", state)) != std::string::npos) return;
  }
  fail("Process {} did not reach the state {}.", id, state);
}

}  // namespace

Environment desktop_environment(const std::vector<Environment>& parts) {
  Environment variables = {{"DISPLAY", ""},
                           {"WAYLAND_DISPLAY", ""},
                           {"XDG_SESSION_TYPE", ""},
                           {"XDG_CURRENT_DESKTOP", ""},
                           {"SESSION_MANAGER", ""},
                           {"DBUS_SESSION_BUS_ADDRESS", "disabled:"},
                           {"DBUS_SYSTEM_BUS_ADDRESS", "disabled:"}};
  for (const Environment& part : parts) {
    for (const auto& [name, value] : part) variables[name] = value;
  }
  return variables;
}

ScopedEnvironment::ScopedEnvironment(const Environment& variables) {
  for (const auto& [name, value] : variables) {
    const char* const old = std::getenv(name.c_str());
    before_[name] = old == nullptr ? std::nullopt : std::optional<std::string>(old);
    ::setenv(name.c_str(), value.c_str(), 1);
  }
}

ScopedEnvironment::~ScopedEnvironment() {
  for (const auto& [name, value] : before_)
    value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
}

std::string missing_program(const std::vector<std::string>& programs) {
  const char* const path = std::getenv("PATH");
  for (const std::string& program : programs) {
    std::istringstream folders(path == nullptr ? "" : path);
    bool found = false;
    for (std::string folder; !found && std::getline(folders, folder, ':');) {
      found = ::access((Path(folder) / program).c_str(), X_OK) == 0;
    }
    if (!found) return program;
  }
  return "";
}

FixtureProcess::FixtureProcess(const Command& command)
    : name_(command.program.filename().string()), process_(guarded(command)) {}

FixtureProcess::~FixtureProcess() {
  if (process_.wait(0)) return;
  process_.ask_to_stop();
  ::kill(static_cast<pid_t>(id()), SIGCONT);
  process_.wait(5);
}

std::string FixtureProcess::next_line() {
  std::optional<std::string> line = process_.read_line(timeout_seconds);
  if (!line) fail("{} {}.", name_, process_.output_ended() ? "has ended" : "does not answer");
  return std::move(*line);
}

std::string FixtureProcess::request(const std::string& line) {
  process_.write_line(line);
  return next_line();
}

std::string FixtureProcess::finish() {
  std::vector<std::string> lines;
  while (auto line = process_.read_line(timeout_seconds)) lines.push_back(std::move(*line));
  if (process_.wait(timeout_seconds) != 0) fail("{} failed: {}", name_, joined(lines, "\n"));
  return joined(lines, "\n");
}

void FixtureProcess::freeze(bool frozen) const {
  ::kill(static_cast<pid_t>(id()), frozen ? SIGSTOP : SIGCONT);
  if (frozen) wait_for_state(id(), 'T');
}

NamedProgram::NamedProgram(const std::string& name, const std::vector<std::string>& arguments)
    : process_({copy_of_fake_desktop(folder_, name), arguments}) {
  process_.next_line();
}

void NamedProgram::become(const std::string& name, const std::string& first_argument) {
  const std::string path = copy_of_fake_desktop(folder_, name).string();
  process_.request(formatted("{}\t{}", path, first_argument.empty() ? path : first_argument));
}

void NamedProgram::end() {
  ::kill(static_cast<pid_t>(id()), SIGKILL);
  wait_for_state(id(), 'Z');
}

VirtualDisplay::VirtualDisplay(std::string size) : size_(std::move(size)) {
  // Xvfb would pick the lowest free number, which another test could take during a restart.
  std::random_device entropy;
  for (int tries = 0; tries < 5; ++tries) {
    name_ = formatted(":{}", 1000 + (entropy() % 30000));
    if (start()) return;
  }
  fail("Xvfb does not start.");
}

bool VirtualDisplay::start() {
  server_ = std::make_unique<FixtureProcess>(
      Command{"Xvfb", {name_, "-displayfd", "1", "-screen", "0", size_ + "x24", "-nolisten", "tcp", "-noreset"}});
  try {
    server_->next_line();
  } catch (const Error&) {
    return false;
  }
  // Openbox gets none of the user's own settings. It runs the startup command once it manages windows.
  const Environment plain = {{"HOME", "/dev/null"}, {"XDG_CONFIG_HOME", "/dev/null"}, {"XDG_CACHE_HOME", "/dev/null"}};
  window_manager_ = std::make_unique<FixtureProcess>(Command{
      "openbox", {"--sm-disable", "--startup", "echo managing"}, desktop_environment({environment(), plain}), true});
  while (window_manager_->next_line() != "managing") {
  }
  return true;
}

void VirtualDisplay::restart() {
  window_manager_.reset();
  server_.reset();
  if (!start()) fail("Xvfb does not start again.");
}

Environment VirtualDisplay::environment() const {
  return {{"DISPLAY", name_}, {"WAYLAND_DISPLAY", ""}, {"XDG_SESSION_TYPE", "x11"}, {"QT_QPA_PLATFORM", "xcb"}};
}

std::string VirtualDisplay::xdotool(const std::vector<std::string>& arguments) const {
  return FixtureProcess({"xdotool", arguments, environment(), true}).finish();
}

void MockCompositor::restart(bool reports_idleness) {
  process_.reset();
  process_ = std::make_unique<FixtureProcess>(
      Command{FAKE_DESKTOP, {"compositor", reports_idleness ? "idle" : "plain"}, environment()});
  process_->next_line();
}

GameWindow::GameWindow(const VirtualDisplay& display, const std::string& program, bool full_screen)
    : process_({copy_of_fake_desktop(folder_, program), {"window"}, display.environment()}) {
  process_.next_line();
  if (full_screen) set_full_screen(true);
}

}  // namespace lullwork
