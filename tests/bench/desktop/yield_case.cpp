// This case measures the time from a key press, or a game's start, to the exit of the real app's trainer.
#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/volunteer/home.h"
#include "tests/bench/desktop/bench.h"
#include "tests/support/processes.h"

namespace lullwork {
namespace {

constexpr int tries = 20;

// A Disturbance starts some activity, which lasts for as long as the returned pointer exists.
using Disturbance = std::function<std::shared_ptr<void>()>;

std::shared_ptr<void> ending_with(const std::function<void()>& end) {
  return {nullptr, [end](void*) { end(); }};
}

std::vector<std::pair<std::string, Disturbance>> games(DesktopFixture& fixture) {
  const auto through_game_mode = [&] {
    const auto game = std::make_shared<NamedProgram>("doom");
    fixture.bus.set_game(game->id());
    return ending_with([&fixture, game] { fixture.bus.set_game(0); });
  };
  const auto on_the_gpu = [&] {
    const auto game = std::make_shared<NamedProgram>("quake");
    fixture.driver.update({.cards = {{.load_percent = 90, .processes = {{game->id(), true, 90}}}}});
    return ending_with([&fixture, game] { fixture.driver.update({}); });
  };
  const std::vector<std::string> launch = {"SteamLaunch", "AppId=400", "--", "portal"};
  return {{"a full-screen window", [&] { return std::make_shared<GameWindow>(fixture.display); }},
          {"GameMode", through_game_mode},
          {"Steam", [launch] { return std::make_shared<NamedProgram>("reaper", launch); }},
          {"a process on the GPU", on_the_gpu},
          {"a listed program", [] { return std::make_shared<NamedProgram>("factorio"); }}};
}

bool is_training(const Path& home) {
  const std::string log = size_or_zero(Home(home).log_file()) > 0 ? read_file(Home(home).log_file()) : "";
  const size_t last = log.rfind("Training unit");
  return last != std::string::npos && log.find('\n', last) == log.size() - 1;
}

// The clock starts before the game's process or xdotool does, so their own start is in the figure.
double seconds_to_yield(const FixtureProcess& app, const Path& home, const Disturbance& disturb, Random& random) {
  std::vector<int64_t> trainers;
  wait_until("a trainer at work on a unit", [&] {
    sleep_for(0.05);
    trainers = trainers_of(app.id());
    return !trainers.empty() && is_training(home);
  });
  // The disturbance comes well into the unit, at a moment that is not synchronised with the app's polls.
  sleep_for(1 + (random.uniform() * 0.4));
  require(!has_ended(trainers[0]), "the trainer runs until it is disturbed");
  const Stopwatch timer;
  const std::shared_ptr<void> disturbance = disturb();
  wait_until("the trainer's exit", [&] { return has_ended(trainers[0]); });
  return timer.seconds();
}

}  // namespace

void yield_case(DesktopFixture& fixture) {
  TestProject project(1, endless_tiny());
  project.serve();
  const Path home = project.scratch() / "home";
  prepare_home(home, project.invite(), [](Preferences& preferences) {
    preferences.intensity = Intensity::full;
    preferences.idle_minutes = 0.02;
    preferences.calm_seconds = 0;
    preferences.yield_to = {"factorio"};
  });
  const FixtureProcess app(fixture.app(home));
  Random random(0);

  const Disturbance key = [&] {
    fixture.display.press_key();
    return nullptr;
  };
  std::vector<double> after_keys(tries);
  for (double& seconds : after_keys) seconds = seconds_to_yield(app, home, key, random);
  below("A key press to the trainer's exit, 95th percentile of 20", percentile(after_keys, 0.95), 1, "s");

  std::vector<double> after_games;
  const auto kinds = games(fixture);
  for (const auto& [name, start] : kinds) {
    std::vector<double> of_this_kind(tries / kinds.size());
    for (double& seconds : of_this_kind) seconds = seconds_to_yield(app, home, start, random);
    note(formatted("{}: at most {:.2f} s", name, percentile(of_this_kind, 1)));
    after_games.insert(after_games.end(), of_this_kind.begin(), of_this_kind.end());
  }
  below("A game's start to the trainer's exit, 95th percentile of 20", percentile(after_games, 0.95), 1, "s");
  const int64_t accepted = project.status().accepted;
  wait_until("a unit to be accepted afterwards",
             [&] { return sleep_for(0.1) && project.status().accepted > accepted; });
  const History history(Home(home).history_file());
  require(history.count({.outcome = UnitOutcome::failed}) + history.count({.outcome = UnitOutcome::rejected}) == 0,
          "the interruptions spoil no unit");
}

}  // namespace lullwork
