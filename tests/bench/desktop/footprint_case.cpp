// This case measures how soon the real app is up, and what it costs while it waits.
#include <unistd.h>

#include <list>

#include "core/base/clock.h"
#include "core/volunteer/home.h"
#include "tests/bench/desktop/bench.h"
#include "tests/support/processes.h"

namespace lullwork {
namespace {

constexpr double waiting_seconds = 60;
// The app reads the list of processes, so there are as many as on a gamer's desktop.
constexpr int other_processes = 300;

void wait_for_window(const DesktopFixture& fixture, const FixtureProcess& app) {
  wait_until("the window", [&] {
    try {
      return !fixture.display.xdotool({"search", "--onlyvisible", "--pid", std::to_string(app.id())}).empty();
    } catch (const Error&) {
      return false;
    }
  });
}

double cpu_seconds(int64_t process) {
  // The fields hold the process's own CPU time and that of its children that have ended.
  int64_t ticks = 0;
  for (const int field : {14, 15, 16, 17}) ticks += process_stat(process, field);
  return static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

}  // namespace

void footprint_case(DesktopFixture& fixture) {
  TestProject project(1, endless_tiny());
  project.serve();
  const Path home = project.scratch() / "home";
  prepare_home(home, project.invite(), [](Preferences& preferences) { preferences.idle_minutes = 9; });
  std::list<NamedProgram> others;
  for (int count = 0; count < other_processes; ++count) others.emplace_back("bystander");

  std::vector<double> starts(5);
  for (double& seconds : starts) {
    const Stopwatch timer;
    const FixtureProcess app(fixture.app(home));
    wait_for_window(fixture, app);
    seconds = timer.seconds();
  }
  below("From the launch to a visible window, the slowest of 5", percentile(starts, 1), 1, "s");

  // The app trains first, so that it is in the state of one that has run for a while.
  const FixtureProcess app(fixture.app(home));
  wait_for_window(fixture, app);
  prepare_home(home, project.invite(), [](Preferences& preferences) { preferences.always = true; });
  wait_until("two rounds", [&] { return sleep_for(0.5) && project.status().round >= 2; });
  // After a key press the window counts down the seconds to idleness, which is its dearest way of waiting.
  fixture.display.xdotool({"key", "shift"});
  prepare_home(home, project.invite(), [](Preferences& preferences) { preferences.always = false; });
  wait_until("the trainer's exit", [&] { return trainers_of(app.id()).empty(); });
  sleep_for(2);
  const double before = cpu_seconds(app.id());
  sleep_for(waiting_seconds);
  below("Waiting for a minute with the window open", (cpu_seconds(app.id()) - before) / waiting_seconds * 100, 0.5,
        "% of a core");
  below("Its resident memory", static_cast<double>(process_figure(app.id(), "status", "VmRSS")) * 1024 / 1e6, 120,
        "MB");
  const std::string libraries = process_file(app.id(), "maps");
  require(libraries.find("libQt6Widgets") != std::string::npos, "its libraries can be listed");
  require(libraries.find("libtorch") == std::string::npos && libraries.find("libc10") == std::string::npos,
          "it has not loaded libtorch");
  require(libraries.find("libnvidia-ml") != std::string::npos, "it watches the GPU meanwhile");
  note("It has not loaded libtorch, unless a line above says otherwise.");
}

}  // namespace lullwork
