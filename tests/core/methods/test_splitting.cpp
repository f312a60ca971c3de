// Tests `slices`, `async`, `es` and `pipeline` as pure decisions.
#include "core/architecture/memory_estimates.h"
#include "core/base/random.h"
#include "core/methods/average/unit_sizing.h"
#include "core/methods/catalogue.h"
#include "core/methods/slices/slices.h"
#include "core/models/recipes/presets.h"
#include "tests/core/methods/method_run.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

MethodConfig config_of(int64_t steps_in_round, int64_t steps) {
  return {.model = find_preset("tiny").shape,
          .recipe = {.steps = steps_in_round, .rows_per_step = 32},
          .tokens = steps * 32 * 64,
          .volunteers = 4,
          .first_weights = hash_of(1),
          .training = {{hash_of(2), 0, 100'000}},
          .held_out = {{hash_of(3), 0, 500}}};
}

struct Project : MethodRun {
  Project(const char* name, const MethodConfig& config, const MethodSettings& settings = {})
      : MethodRun(method_with(name, settings)->make(config), [](const EvaluateJob&) { return 2; }) {
    run_jobs();
  }

  // Returns the id of the unit that the device gets, or zero if it gets none.
  int64_t lease_for(WorkWanted wanted) {
    wanted.unit = ++last_unit;
    return tell(wanted).offer ? last_unit : 0;
  }
  int64_t lease_among(const std::string& device, std::vector<std::string> online) {
    std::erase(online, device);
    return lease_for({.speed = 1000,
                      .other_speeds = std::vector<double>(online.size(), 1000),
                      .device = device,
                      .other_devices = online});
  }
  // Each blob gets a hash from which unit_of() can tell its unit.
  Decision deliver(int64_t unit, bool doubted = false, int64_t variant = 0) {
    const ExpectedOutput expected = expected_output(offers.at(unit).job);
    ResultArrived result{.unit = unit, .doubted = doubted};
    for (const auto& [name, size] : expected.blob_sizes)
      result.blobs[name] = hash_of((100 * unit) + (10 * variant) + std::ssize(result.blobs));
    for (const std::string& name : expected.scores)
      result.scores[name] = static_cast<double>(unit + std::ssize(result.scores));
    return tell(result);
  }
  template <class Kind>
  const Kind& job(int64_t unit) const {
    return std::get<Kind>(offers.at(unit).job);
  }
  static int64_t unit_of(const Hash& hash) { return number_in(hash) / 100; }
};

Project pipeline_of(int64_t stages, int64_t micro_batches) {
  MethodConfig config = config_of(1, 3);
  for (int64_t part = 0; part <= stages; ++part) config.first_parts.push_back(hash_of(10 + part));
  return {"pipeline",
          config,
          {{"pipeline.stages", std::to_string(stages)}, {"pipeline.micro_batches", std::to_string(micro_batches)}}};
}

void verify_each_row_is_aggregated_once_and_fresh(const Project& project, const MethodConfig& config,
                                                  int64_t staleness) {
  const auto round_of = [&](Hash head) {
    int64_t round = 0;
    for (; head != config.first_weights; ++round) head = std::get<AggregateJob>(project.makers.at(head)).weights;
    return round;
  };
  std::set<int64_t> rows;
  for (Hash head = project.heads.at("main"); head != config.first_weights;) {
    const auto& aggregation = std::get<AggregateJob>(project.makers.at(head));
    head = aggregation.weights;
    for (const WeightedDelta& delta : aggregation.deltas) {
      const auto& job = project.job<TrainJob>(Project::unit_of(delta.blob));
      QCOMPARE_LE(round_of(head) - round_of(job.model.weights), staleness);
      for (int64_t row = 0; row < job.rows.at(0).count; ++row) QVERIFY(rows.insert(job.rows[0].first + row).second);
    }
  }
  QCOMPARE(std::ssize(rows) * 64, config.tokens);
}

}  // namespace

class TestSplitting : public QObject {
  Q_OBJECT

 private slots:
  void every_tensor_is_in_one_slice_and_each_device_meets_them_all() {
    const MethodConfig config = config_of(10, 40);
    Project project("slices", config);
    std::map<std::string, Layout> met;
    while (!project.progress.finished) {
      Layout round;
      std::vector<std::string> idle = {"a", "b", "c", "d"};
      for (; !idle.empty(); idle.pop_back()) {
        Layout part = project.job<TrainJob>(project.lease_among(idle.back(), idle)).trained_layout();
        met[idle.back()].insert(part.begin(), part.end());
        round.merge(part);
        QVERIFY(part.empty());
      }
      QVERIFY(round == trained_layout(config.model));
      for (int64_t back = 0; back < 4; ++back) project.deliver(project.last_unit - back);
      project.run_jobs();
    }
    for (const auto& [device, layout] : met) QVERIFY(layout == trained_layout(config.model));
  }

  void one_slice_is_the_default_method() {
    const MethodConfig config = config_of(10, 40);
    Project sliced("slices", config, {{"slices.parts", "1"}});
    Project whole("average", config);
    for (const double speed : {1000, 3000, 500, 1000})
      QVERIFY(sliced.ask("a", speed).offer.value_or(Offer{}).job == whole.ask("a", speed).offer.value_or(Offer{}).job);
    QCOMPARE(sliced.state, whole.state);
  }

  void a_4_gb_card_gets_a_piece_of_a_model_that_it_cannot_train_whole() {
    MethodConfig config = config_of(10, 40);
    config.model = find_preset("medium").shape;
    constexpr int64_t card = 3'400'000'000;
    QCOMPARE_GT(gpu_memory_bytes(config.model, {}), card);
    QCOMPARE_LT(gpu_memory_bytes(config.model, smallest_slice(config.model, 1)), card);
    Project project("slices", config, {{"slices.parts", "1"}});
    const int64_t bytes = gpu_memory_bytes(
        config.model, partition_of(project.offers.at(project.lease_for({.speed = 1e4, .memory_bytes = card})).job));
    QVERIFY(bytes <= card && bytes > card / 2);
  }

  void without_a_barrier_nobody_waits_each_row_is_aggregated_once_and_none_is_too_stale() {
    for (uint64_t seed = 0; seed < 20; ++seed) {
      const MethodConfig config = config_of(10, 123);
      Project project("async", config, {{"async.staleness", "2"}});
      Random random(seed);
      std::map<std::string, int64_t> held;
      for (int turn = 0; !project.progress.finished; ++turn) {
        QCOMPARE_LT(turn, 5000);
        const std::string device = std::to_string(random.below(4) * random.below(2));
        if (const int64_t unit = held[device]; unit != 0)
          random.below(8) == 0 ? project.tell(UnitLost{unit}) : project.deliver(unit, random.below(8) == 0);
        if (!project.jobs.empty() && random.below(4) > 0) project.run_jobs();
        const Decision answer = project.ask(device);
        held[device] = answer.offer ? project.last_unit : 0;
        QVERIFY2(answer.offer || answer.reason.find("last work") != std::string::npos ||
                     project.progress.tokens == config.tokens ||
                     (answer.reason.find("still joining") != std::string::npos && !project.jobs.empty()),
                 answer.reason.c_str());
        if (answer.offer) QCOMPARE(project.job<TrainJob>(project.last_unit).model.weights, project.heads.at("main"));
      }
      verify_each_row_is_aggregated_once_and_fresh(project, config, 2);
      QVERIFY(project.kept.empty());
    }
  }

  void a_buffer_takes_its_share_of_a_step_and_the_count_of_rounds_follows() {
    Project project("async", config_of(10, 100));
    QCOMPARE(project.progress.rounds, 30);
    for (const char* device : {"a", "b"}) project.lease(device);
    project.deliver(1);
    QVERIFY(project.jobs.empty());
    project.deliver(2);
    const auto aggregation = std::get<AggregateJob>(project.jobs.at(0).job);
    QCOMPARE(aggregation.deltas.size(), 2U);
    QCOMPARE(aggregation.rate, Recipe().outer_rate / 2);
    project.run_jobs();
    QCOMPARE(project.progress.rounds, 20);
  }

  void a_unit_of_noise_is_small_and_a_missing_pair_moves_nothing() {
    MethodConfig config = config_of(1, 80);
    config.volunteers = 1;
    Project project("es", config, {{"es.pairs", "25"}, {"es.rows", "1"}});
    for (const size_t pairs : {12U, 12U, 1U})
      QCOMPARE(project.job<EsEvaluateJob>(project.lease("a")).pairs.size(), pairs);
    QVERIFY(project.job<EsEvaluateJob>(1).rows == project.job<EsEvaluateJob>(3).rows);
    project.deliver(1);
    project.deliver(2);
    QVERIFY(project.jobs.empty());
    project.now = 1000;
    QCOMPARE(project.tell(TimePassed{}).withdrawn, std::vector<int64_t>{3});
    const std::vector<float> scores = std::get<EsUpdateJob>(project.jobs.at(0).job).update.scores;
    QVERIFY(scores.size() == 50 && scores[0] == 1 && scores[25] == 3 && scores[48] == scores[49]);
  }

  void each_device_keeps_to_one_stage_and_micro_batches_overlap() {
    Project project = pipeline_of(3, 4);
    const std::vector<std::string> online = {"a", "b", "c", "d", "e", "f"};
    std::map<std::string, std::set<int64_t>> layers_of;
    size_t most_at_work = 0;
    while (!project.progress.finished) {
      std::vector<int64_t> units;
      for (const std::string& device : online) {
        if (const int64_t unit = project.lease_among(device, online); unit != 0)
          layers_of[device].insert(project.job<PassJob>(units.emplace_back(unit)).model.first_layer);
      }
      QVERIFY(!units.empty());
      most_at_work = std::max(most_at_work, units.size());
      for (const int64_t unit : units) project.deliver(unit);
      project.run_jobs();
    }
    QCOMPARE(layers_of.size(), online.size());
    for (const auto& [device, layers] : layers_of) QCOMPARE(layers.size(), 1U);
    QCOMPARE_GE(most_at_work, 3U);
    int64_t earned = 0;
    for (const auto& [unit, offer] : project.offers) earned += offer.tokens;
    QCOMPARE(earned, project.progress.tokens);
    QVERIFY(project.retired.contains(hash_of(100)));
  }

  void a_stage_whose_device_vanishes_or_idles_is_taken_over() {
    Project project = pipeline_of(2, 1);
    const std::vector<std::string> both = {"a", "b"};
    project.deliver(project.lease_among("a", both));
    QCOMPARE(project.lease_among("a", both), 0);
    const int64_t lost = project.lease_among("b", both);
    project.tell(UnitLost{lost});
    QCOMPARE(project.lease_among("a", both), 0);
    project.now = 31;
    const int64_t again = project.lease_among("a", both);
    QVERIFY(project.offers.at(again).job == project.offers.at(lost).job);
    project.deliver(again);
    QVERIFY(project.lease_among("a", {"a"}) != 0);
  }

  void what_followed_from_an_overturned_hop_is_done_again() {
    Project project = pipeline_of(2, 1);
    for (int hop = 0; hop < 2; ++hop) project.deliver(project.lease("a"));
    const int64_t last = project.lease("a");
    QCOMPARE(project.deliver(1, false, 1).withdrawn, std::vector{last});
    const int64_t second = project.lease("a");
    QVERIFY(project.job<PassJob>(second).activations == hash_of(110));
    project.deliver(second, true);
    for (int hop = 0; hop < 2; ++hop) project.deliver(project.lease("a"), hop == 0);
    const std::vector<ScaledGradient> summed = std::get<StepJob>(project.jobs.at(0).job).gradients;
    QVERIFY(summed.size() == 2 && Project::unit_of(summed[0].blob) == second + 1);
  }

  void a_gpu_group_divides_its_rows_by_speed() {
    QCOMPARE(split_among({300, 100}, 16, 3), (std::vector<int64_t>{12, 4}));
    QCOMPARE(split_among({1000, 1, 1}, 8, 3), (std::vector<int64_t>{5, 3}));
    QVERIFY(split_among({1, 1}, 5, 3).empty() && split_among({}, 32, 3).empty());
  }
};

QTEST_GUILESS_MAIN(TestSplitting)
#include "test_splitting.moc"
