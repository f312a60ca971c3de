// These tests run the real server and volunteers under simulated faults, and show that the simulation can find bugs.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

Finished simulate(const Words& arguments) { return Running(sibling_program("simulate"), arguments).finish(); }

}  // namespace

class TestSimulation : public QObject {
  Q_OBJECT

 private slots:
  void two_hundred_seeds_break_no_invariant() {
    const Json result = simulate({"0", "200"}).json();
    QVERIFY2(result.at("broken").empty(), result.at("broken").dump().c_str());
    for (const char* const met :
         {"power cuts", "kills", "failed writes", "killed trainers", "clock jumps", "full disks", "outages",
          "returning gamers", "repeated requests", "lost or overtaken requests", "lost answers", "late results",
          "rotten blobs on the server", "rotten blobs on volunteers", "blobs restored by the owner"})
      QVERIFY2(result.at("counts").value(met, 0) >= 10, met);
  }

  void a_planted_bug_is_caught_and_replays_from_its_seed_data() {
    QTest::addColumn<QString>("sign");
    // A torn blob is noticed before its use, so the project waits for a file that nobody has.
    QTest::newRow("unsynced-blobs") << "The project did not finish";
    QTest::newRow("unsynced-databases") << "was acknowledged, and the ledger has lost it";
    QTest::newRow("double-credit") << "The server credits";
  }
  void a_planted_bug_is_caught_and_replays_from_its_seed() {
    QFETCH(const QString, sign);
    const std::string bug = QTest::currentDataTag();
    const Json broken = simulate({"0", "30", bug}).json().at("broken");
    const auto caught = std::ranges::find_if(broken, [&](const Json& run) {
      return run.at("how").get<std::string>().find(sign.toStdString()) != std::string::npos;
    });
    QVERIFY2(caught != broken.end(), broken.dump().c_str());
    const Words again = {caught->at("seed").dump(), "1", bug};
    const Finished replay = simulate(again);
    QCOMPARE(replay.json().at("broken").at(0), *caught);
    VERIFY_CONTAINS(replay.err, "FAULT");
    QCOMPARE(simulate(again).err, replay.err);
  }
};

QTEST_GUILESS_MAIN(TestSimulation)
#include "test_simulation.moc"
