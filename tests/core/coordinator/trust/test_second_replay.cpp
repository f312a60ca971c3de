// Tests how a referee's second replay, in another precision, widens the limits on a result's direction.
#include "core/base/random.h"
#include "tests/core/coordinator/harness.h"

using namespace lullwork;

namespace {

// Such high learning rates on so few rows amplify rounding errors, as the long units of a large model may.
Overrides sensitive_units() {
  return {{"volunteers", "1"},
          {"recipe.steps", "30"},
          {"recipe.rows_per_step", "2"},
          {"recipe.muon_rate", "0.5"},
          {"recipe.adam_rate", "0.05"}};
}

// Returns a delta at this cosine from `delta` and of its size. Different seeds turn it in unrelated directions.
Fingerprint turned(TensorSet delta, double cosine, uint64_t seed) {
  Random random(seed);
  for (auto& [name, tensor] : delta) {
    for (float& value : tensor.values)
      value = static_cast<float>((cosine * value) + (std::sqrt(1 - (cosine * cosine)) * (random.uniform() - 0.5)));
  }
  const std::string coded = encode_delta(delta);
  return fingerprint_of(CodedDelta(coded), 1);
}

}  // namespace

class TestSecondReplay : public QObject {
  Q_OBJECT

 private slots:
  void init() { keys_made = 0; }

  void the_limits_on_direction_widen_with_the_honest_spread() {
    using enum Comparison::Finding;
    const TrainJob job{.rate_scales = std::vector<double>(10, 1)};
    TensorSet truth = zeros({{"weights", {256, 256}}});
    Random random(0);
    for (float& value : truth.at("weights").values) value = static_cast<float>(random.uniform() - 0.5);
    const auto finding = [&](double claimed, std::optional<double> second) {
      Replays replays{turned(truth, 1, 1)};
      if (second) replays.second = turned(truth, *second, 2);
      const std::optional<Comparison> ruling = judge(job, turned(truth, claimed, 3), replays);
      return ruling ? std::optional(ruling->finding) : std::nullopt;
    };
    // No spread could change these two findings.
    QVERIFY(finding(0.999, {}) == same && finding(-0.5, {}) == different);
    QVERIFY(!finding(0.8, {}) && !finding(0.1, {}));
    QVERIFY(finding(0.8, 0.999) == different);
    QVERIFY(finding(0.8, 0.8) == same);
    QVERIFY(finding(0.64, 0.8) == unclear);
    QVERIFY(finding(0.4, 0.8) == different);
    // However wide the spread, a result that is hardly like the replays does not pass.
    QVERIFY(finding(0.3, 0.3) == unclear);
  }

  void an_honest_result_in_bf16_passes_where_fixed_limits_would_convict_it_data() {
    QTest::addColumn<bool>("by_the_server");
    QTest::newRow("the server is the referee") << true;
    QTest::newRow("the owner's PC is the referee") << false;
  }

  void an_honest_result_in_bf16_passes_where_fixed_limits_would_convict_it() {
    QFETCH(const bool, by_the_server);
    Harness harness(1, sensitive_units());
    const FakeVolunteer honest;
    const FakeVolunteer referee;
    harness.server_can_replay = by_the_server;
    if (!by_the_server) harness.owner.set_referee(referee.id().hex(), true);
    const Unit unit = harness.must_lease(honest);
    const Comparison by_fixed_limits =
        compare(unit.job, harness.replayed(bf16_trainer(), unit.job), harness.replayed(trainer(), unit.job));
    QVERIFY2(by_fixed_limits.finding == Comparison::Finding::different, by_fixed_limits.detail.c_str());
    harness.deliver_output(honest, unit, harness.output_on(bf16_trainer(), unit.job));
    harness.run_jobs();
    harness.run_replays();
    harness.play(by_the_server ? FakeVolunteers() : FakeVolunteers{referee});
    VERIFY_CONTAINS(harness.log_of(honest), "passed: The referee agrees");
    QCOMPARE(harness.record_of(honest).earned_tokens, unit.tokens);
  }

  void a_cheat_lies_beyond_the_spread_of_a_sensitive_unit_too() {
    for (const Cheat cheat : {Cheat::noise, Cheat::flipped}) {
      Harness harness(1, sensitive_units());
      const FakeVolunteer volunteer{cheat};
      harness.step({volunteer});
      QVERIFY2(harness.record_of(volunteer).standing == Standing::quarantined, harness.log_of(volunteer).c_str());
    }
  }

  void without_a_second_replay_twins_that_point_another_way_neither_fail_nor_earn() {
    Harness harness(1, sensitive_units());
    harness.server_has_bf16 = false;
    const FakeVolunteers league(2);
    const std::vector<Unit> units = {harness.must_lease(league[0]), harness.must_lease(league[1])};
    TrainJob reshuffled = std::get<TrainJob>(units[0].job);
    ++reshuffled.seed;
    for (const size_t i : {0, 1}) harness.deliver_output(league[i], units[i], harness.output_of(reshuffled));
    harness.run_replays();
    harness.play(harness.trusted(1));
    for (const FakeVolunteer& volunteer : league) {
      VERIFY_CONTAINS(harness.log_of(volunteer), "doubted: It points another way than the referee's result");
      VERIFY_CONTAINS(harness.log_of(volunteer), "unproven");
      QCOMPARE(harness.record_of(volunteer).standing, Standing::probation);
      QCOMPARE(harness.record_of(volunteer).earned_tokens, 0);
    }
  }
};

QTEST_GUILESS_MAIN(TestSecondReplay)
#include "test_second_replay.moc"
