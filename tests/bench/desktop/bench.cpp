#include "tests/bench/desktop/bench.h"

#include <algorithm>
#include <cmath>

#include "core/base/clock.h"
#include "core/base/process/this_process.h"
#include "core/volunteer/home.h"
#include "core/volunteer/settings/settings_file.h"

namespace lullwork {

DesktopFixture::DesktopFixture() {
  std::filesystem::permissions(runtime.path(), std::filesystem::perms::owner_all);
  bus.set_game(0);
  bus.set_on_battery(false);
  bus.set_metered(false);
  bus.start(BusService::logind);
}

Environment DesktopFixture::environment() const {
  return desktop_environment(
      {display.environment(), bus.environment(), driver.environment(), {{"XDG_RUNTIME_DIR", runtime.path()}}});
}

Command DesktopFixture::app(const Path& home, const std::vector<std::string>& more) const {
  Command command{sibling_program("lullwork-desktop"), {"--home", home, "--threads", "1"}, environment()};
  command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  return command;
}

void prepare_home(const Path& home, const Invite& invite, const std::function<void(Preferences&)>& change) {
  History(Home(home).history_file()).save_project({.invite = invite});
  SettingsFile(Home(home).settings_file()).change([&](Preferences& preferences) {
    preferences.welcomed = true;
    preferences.devices["cpu"] = true;
    if (change) change(preferences);
  });
}

Overrides endless_tiny() {
  return {{"tokens", "1e9"},    {"model.context", "64"},       {"model.layers", "4"},  {"model.width", "128"},
          {"model.heads", "4"}, {"model.feed_forward", "384"}, {"recipe.steps", "50"}, {"recipe.adam_rate", "0.003"}};
}

void wait_until(const std::string& what, const std::function<bool()>& done) {
  for (const Stopwatch waited; !done(); sleep_for(0.001)) {
    if (waited.seconds() > 180) fail("Waited three minutes for {}.", what);
  }
}

double percentile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(std::ceil(fraction * static_cast<double>(values.size()))) - 1);
}

}  // namespace lullwork
