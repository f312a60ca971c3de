// Tests the chains of `experts` as pure decisions.
#include "core/base/random.h"
#include "tests/core/methods/method_run.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr int64_t step_tokens = 128;
constexpr int64_t steps_each = 25;

// Each expert has three units: two of 10 steps, and one of 5.
MethodConfig config_for(int64_t experts) {
  MethodConfig config{.model = {256, 64, 2, 64, 4, 192},
                      .recipe = {.steps = 10, .rows_per_step = 2},
                      .tokens = experts * steps_each * step_tokens,
                      .first_weights = hash_of(1),
                      .held_out = {{hash_of(2), 0, 500}},
                      .tries_updates = true,
                      .clustering = {hash_of(3)}};
  for (int64_t i = 0; i < experts; ++i)
    config.clustering.clusters.push_back({{{hash_of(1000 + i), 0, 100}}, {{hash_of(2000 + i), 0, 10}}, {"word"}});
  return config;
}

struct Project : MethodRun {
  explicit Project(int64_t experts)
      : MethodRun(find_method("experts")->make(config_for(experts)), [this](const EvaluateJob&) { return loss; }) {
    run_jobs();
  }

  const TrainJob& job(int64_t unit) const { return std::get<TrainJob>(offers.at(unit).job); }
  void deliver(int64_t unit, bool doubted = false) {
    tell(ResultArrived{unit, {{"delta", hash_of(5000 + unit)}}, {}, doubted});
  }
  int64_t work(const std::string& device) {
    const int64_t unit = lease(device);
    if (unit != 0) deliver(unit);
    run_jobs();
    return unit;
  }
  // Returns the first row of each unit that has gone into the expert's head, in order.
  std::vector<int64_t> chain_of(int64_t expert) const {
    std::vector<int64_t> rows;
    for (Hash head = heads.at(formatted("expert-{}", expert + 1)); head != hash_of(1);) {
      const auto& aggregation = std::get<AggregateJob>(makers.at(head));
      const TrainJob& unit = job(number_in(aggregation.deltas.at(0).blob) - 5000);
      if (unit.model.weights != aggregation.weights || unit.rows.at(0).shard != hash_of(1000 + expert))
        fail("A delta is in the wrong chain.");
      rows.insert(rows.begin(), unit.rows.at(0).first);
      head = aggregation.weights;
    }
    return rows;
  }

  double loss = 2;
};

std::vector<int64_t> whole_chain() { return {0, 20, 40}; }

void let_something_happen(Project& project, Random& random) {
  const int64_t unit = project.last_unit - static_cast<int64_t>(random.below(6));
  const uint64_t choice = random.below(10);
  project.loss = random.below(8) == 0 ? 3 : 2;
  if (choice < 3) project.lease(std::to_string(random.below(4)));
  if (choice >= 3 && choice < 6 && project.offers.contains(unit)) project.deliver(unit, random.below(4) == 0);
  if (choice == 6 && project.offers.contains(unit)) project.tell(UnitLost{unit});
  if (choice > 6 && !project.jobs.empty()) project.run_one_job();
}

}  // namespace

class TestExperts : public QObject {
  Q_OBJECT

 private slots:
  void every_expert_can_be_out_at_once() {
    Project project(256);
    std::set<Hash> shards;
    for (int device = 0; device < 256; ++device)
      shards.insert(project.job(project.lease(std::to_string(device))).rows.at(0).shard);
    QCOMPARE(shards.size(), 256U);
    VERIFY_CONTAINS(project.ask("one more").reason, "somebody else");
  }

  void one_chain_runs_to_its_end_while_another_is_held_up() {
    Project project(2);
    const int64_t held = project.lease("slow");
    while (project.work("quick") != 0) continue;
    QCOMPARE(project.chain_of(1), whole_chain());
    QVERIFY(project.chain_of(0).empty() && !project.progress.finished);
    project.now = 1000;
    QCOMPARE(project.ask("quick").withdrawn, std::vector{held});
    QVERIFY(project.job(project.last_unit) == project.job(held));
  }

  void a_device_waits_for_its_own_expert_and_a_stranger_can_carry_it_on() {
    Project project(3);
    project.deliver(project.lease("ann"));
    VERIFY_CONTAINS(project.ask("ann").reason, "being updated");
    project.run_jobs();
    QCOMPARE(project.job(project.work("ann")).rows.at(0).shard, hash_of(1000));
    while (project.work("ben") != 0) continue;
    for (const int64_t expert : {0, 1, 2}) QCOMPARE(project.chain_of(expert), whole_chain());
    QVERIFY(project.progress.finished && project.kept.empty());
    QCOMPARE(project.progress.tokens, 3 * steps_each * step_tokens);
    QCOMPARE(project.curve.size(), 4U);
    // Each expert keeps its last two snapshots.
    QCOMPARE(project.retired.size(), 3U);
  }

  void a_slow_device_gets_fewer_steps_and_a_far_slower_one_is_told_why_not() {
    Project project(2);
    QCOMPARE(std::get<TrainJob>(project.ask("slow", 1.5).offer.value_or(Offer{}).job).steps(), 7);
    project.deliver(project.last_unit);
    project.run_jobs();
    QCOMPARE(project.job(project.lease("slow")).rows.at(0).first, 14);
    QVERIFY(project.ask("slower", 1).too_slow);
  }

  void newcomers_hold_no_more_than_their_share() {
    Project project(6);
    int given = 0;
    for (int device = 0; device < 6; ++device)
      given +=
          project.tell(WorkWanted{++project.last_unit, 1000, {}, true, 0.34, std::to_string(device)}).offer ? 1 : 0;
    QCOMPARE(given, 2);
    QVERIFY(project.lease("trusted") != 0);
  }

  void a_harmful_unit_waits_for_its_audit() {
    Project project(2);
    project.work("ann");
    project.loss = 3;
    const int64_t unit = project.work("ann");
    VERIFY_CONTAINS(project.suspects.at(unit), "from 2.000 to 3.000");
    QCOMPARE(project.chain_of(0).size(), 1U);
    project.deliver(unit);
    project.run_jobs();
    QCOMPARE(project.chain_of(0).size(), 2U);
  }

  void doubts_that_nobody_settles_cannot_stall_a_chain() {
    Project project(2);
    for (int turn = 0; turn < 12; ++turn, project.now += 1e5) {
      project.deliver(project.lease("ann"), true);
      project.run_jobs();
    }
    QVERIFY(project.progress.finished);
  }

  void a_conviction_undoes_its_unit_and_those_after_it_even_at_the_end() {
    Project project(2);
    project.work("ann");
    const int64_t bad = project.work("ann");
    while (project.work("ann") != 0) continue;
    QVERIFY(project.progress.finished);
    project.tell(UnitLost{bad});
    QVERIFY(!project.progress.finished);
    QCOMPARE(project.chain_of(0), std::vector<int64_t>{0});
    QCOMPARE(project.chain_of(1), whole_chain());
    QVERIFY(project.job(project.lease("ben")) == project.job(bad));
  }

  void an_extension_trains_every_expert_further() {
    Project project(2);
    while (project.work("ann") != 0) continue;
    project.tell(Extended{20 * step_tokens});
    while (project.work("ann") != 0) continue;
    QCOMPARE(project.chain_of(1), std::vector<int64_t>({0, 20, 40, 50}));
    QVERIFY(project.progress.finished);
    QCOMPARE(project.status().experts.at(1).tokens, 35 * step_tokens);
  }

  void every_chain_ends_whole_whatever_the_order_of_events() {
    for (uint64_t seed = 0; seed < 25; ++seed) {
      Random random(seed);
      Project project(3);
      for (int turn = 0; turn < 150; ++turn, project.now += 10) let_something_happen(project, random);
      for (int turn = 0; turn < 40; ++turn, project.now += 1e9) project.work("last");
      QVERIFY2(project.progress.finished && project.kept.empty(), std::to_string(seed).c_str());
      for (const int64_t expert : {0, 1, 2}) QCOMPARE(project.chain_of(expert), whole_chain());
      for (const auto& [line, head] : project.heads) QVERIFY(!project.retired.contains(head));
    }
  }
};

QTEST_GUILESS_MAIN(TestExperts)
#include "test_experts.moc"
