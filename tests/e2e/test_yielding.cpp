// These tests run `lullwork donate` on a desktop with real input, windows and buses.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "tests/support/checks.h"
#include "tests/support/processes.h"
#include "tests/support/programs.h"
#include "tests/support/test_desktop.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

class Donor {
 public:
  Donor(const Environment& environment, Words settings) {
    project_.serve();
    settings.insert(settings.end(), {"calm_seconds=0", "idle_minutes=0.02"});
    set(settings);
    process_.emplace(sibling_program("lullwork"),
                     Words{"donate", project_.invite().link(), "--home", home_, "--device", "cpu", "--threads", "1"},
                     environment);
  }

  void set(Words settings) const {
    settings.insert(settings.begin(), {"settings", "--home", home_, "--json"});
    run_lullwork(settings).json();
  }
  bool starts_training() {
    const int64_t before = project_.status().accepted;
    return QTest::qWaitFor([&] { return project_.status().accepted > before && has_trainer(); }, 60'000);
  }
  // Waits until the program has printed these words and has no trainer. Returns all that it printed meanwhile.
  std::string rests(const std::string& words) {
    std::string said;
    const bool rested = QTest::qWaitFor(
        [&] {
          said += running().process().readAllStandardError().toStdString();
          return said.find(words) != std::string::npos && !has_trainer();
        },
        30'000);
    return rested ? said : "It did not rest.";
  }
  Running& running() { return process_ ? *process_ : throw Error("It was never started."); }

 private:
  bool has_trainer() { return !trainers_of(running().process().processId()).empty(); }

  TestProject project_{100'000};
  Path home_ = project_.scratch() / "home";
  std::optional<Running> process_;
};

}  // namespace

#define VERIFY_RESTS(donor, words) VERIFY_CONTAINS((donor).rests(words), words)

class TestYielding : public QObject {
  Q_OBJECT

 private slots:
  void it_gives_way_to_a_key_a_game_the_battery_and_a_pause() {
    REQUIRE_VIRTUAL_DISPLAY();
    const VirtualDisplay display;
    PrivateBus bus;
    bus.start(BusService::logind);
    bus.set_on_battery(false);
    Donor donor(desktop_environment({display.environment(), bus.environment()}), {});
    QVERIFY(donor.starts_training());
    QTRY_VERIFY(!bus.inhibitors().empty());
    display.press_key();
    VERIFY_RESTS(donor, "Waiting until the PC has been idle");

    donor.set({"always=on"});
    QVERIFY(donor.starts_training());
    {
      const GameWindow game(display, "doom");
      VERIFY_RESTS(donor, "Resting while doom fills the screen");
      QTRY_VERIFY(bus.inhibitors().empty());
      donor.set({"ignore=Doom.exe"});
      QVERIFY(donor.starts_training());
    }
    bus.set_on_battery(true);
    VERIFY_RESTS(donor, "on its battery");
    donor.set({"pause=until_resumed"});
    VERIFY_RESTS(donor, "Paused until you resume");
    donor.running().process().terminate();
    QCOMPARE(donor.running().finish().status, 0);
  }

  void with_no_way_to_tell_idleness_it_waits_and_says_so() {
    Donor donor(desktop_environment(), {"yield_to=factorio"});
    const std::string said = donor.rests("--always");
    VERIFY_CONTAINS(said, "cannot tell when this PC is idle");
    QVERIFY(said.find("no project") == std::string::npos);
    donor.set({"always=on"});
    QVERIFY(donor.starts_training());
    const NamedProgram game("factorio");
    VERIFY_RESTS(donor, "Resting while factorio runs");
  }
};

QTEST_GUILESS_MAIN(TestYielding)
#include "test_yielding.moc"
