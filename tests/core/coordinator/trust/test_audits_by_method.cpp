// Tests audits under the methods where no average hides a result: experts, the search, and those that split work.
#include "core/tensors/files/safetensors.h"
#include "tests/core/coordinator/harness.h"

using namespace lullwork;

namespace {

std::vector<Hash> heads_of(const Harness& harness) {
  std::vector<Hash> heads;
  for (const ExpertPoint& head : harness.project.folder().experts_in(LastRound{})) heads.push_back(head.weights);
  return heads;
}

// Each expert gets four units.
Overrides experts(int count) {
  return {{"method", "experts"},
          {"experts.count", std::to_string(count)},
          {"tokens", std::to_string(int64_t{4} * count * TestProject::round_tokens)}};
}

std::vector<Hash> honest_heads(int count) {
  Harness harness(1, experts(count));
  harness.play(harness.trusted(1));
  return heads_of(harness);
}

Overrides splitting(const std::string& method) {
  Overrides settings = {{"method", method}, {"model.layers", "2"}};
  if (method == "es") settings.insert(settings.end(), {{"es.pairs", "8"}, {"es.rows", "1"}, {"es.sigma", "0.03"}});
  return settings;
}

double largest_difference(const Harness& one, const Harness& other) {
  const TensorSet theirs = decode_safetensors(other.project.folder().kept_round(LastRound{}).snapshot);
  double largest = 0;
  for (const auto& [name, tensor] : decode_safetensors(one.project.folder().kept_round(LastRound{}).snapshot)) {
    for (size_t i = 0; i < tensor.values.size(); ++i)
      largest = std::max<double>(largest, std::abs(tensor.values[i] - theirs.at(name).values[i]));
  }
  return largest;
}

}  // namespace

class TestAuditsByMethod : public QObject {
  Q_OBJECT

 private slots:
  void a_cheat_leaves_no_trace_in_any_expert() {
    const std::vector<Hash> expected = honest_heads(3);
    for (const Cheat cheat :
         {Cheat::zeros, Cheat::noise, Cheat::too_large, Cheat::flipped, Cheat::wrong_data, Cheat::half_steps}) {
      Harness harness(1, experts(3));
      const FakeVolunteers volunteers = {{.cheat = cheat, .speed = 1000}, {}, {}};
      harness.play(volunteers);
      QCOMPARE(harness.record_of(volunteers[0]).standing, Standing::quarantined);
      QCOMPARE(harness.record_of(volunteers[0]).earned_tokens, 0);
      QCOMPARE(harness.count_in_log("failed") > 0, true);
      QVERIFY(heads_of(harness) == expected);
    }
  }

  void units_that_were_published_before_their_audit_are_undone() {
    Harness harness(1, experts(2));
    const FakeVolunteer cheat{.cheat = Cheat::half_steps};
    harness.server_keeps_up = false;
    for (int unit = 0; unit < 3; ++unit) harness.step({cheat});
    QCOMPARE(harness.status().experts.at(0).tokens, 3 * TestProject::round_tokens);
    harness.server_keeps_up = true;
    harness.run_replays();
    QCOMPARE(harness.status().experts.at(0).tokens, 0);
    harness.play(harness.trusted(1));
    QVERIFY(heads_of(harness) == honest_heads(2));
  }

  void a_result_outlives_the_rounds_that_pass_while_it_waits() {
    Harness harness(1, experts(3));
    harness.stop_sampled_audits();
    const FakeVolunteers volunteers = harness.trusted(2);
    const Unit slow = harness.must_lease(volunteers[0]);
    harness.play({volunteers[1]}, 2);
    harness.deliver(volunteers[0], slow);
    harness.coordinator->tick(++harness.now);
    harness.play(volunteers);
    QVERIFY(heads_of(harness) == honest_heads(3));
    QCOMPARE(harness.status().credited_tokens, 12 * TestProject::round_tokens);
  }

  void only_a_unit_names_its_experts_line() {
    Harness harness(1, experts(3));
    const FakeVolunteers volunteers = harness.trusted(1);
    harness.step(volunteers);
    const LeaseAnswer answer = harness.ask(volunteers[0]);
    QCOMPARE(open_manifest(answer.manifest, harness.name).lines.size(), 1U);
    const Unit unit = open_unit(answer.unit.value_or(""), harness.name);
    QCOMPARE(unit.lines.at(0).chain.at(0).from, harness.project.folder().data().first_weights);
    QCOMPARE(unit.lines.at(0).chain.at(0).to, std::get<TrainJob>(unit.job).model.weights);
  }

  void a_volunteer_that_understates_its_scores_is_caught_however_trusted() {
    Harness parents(1, experts(2));
    parents.play(parents.trusted(1));
    for (const bool trusted : {false, true}) {
      Harness harness(parents.project,
                      {{"method", "evolve"}, {"evolve.rows", "4"}, {"evolve.population", "4"}, {"tokens", "1024"}});
      harness.stop_sampled_audits();
      FakeVolunteers volunteers = trusted ? harness.trusted(2) : FakeVolunteers(2);
      volunteers[0].cheat = Cheat::noise;
      harness.play(volunteers);
      QCOMPARE(harness.record_of(volunteers[0]).standing, Standing::quarantined);
      QCOMPARE(harness.record_of(volunteers[1]).standing, Standing::trusted);
      QCOMPARE(harness.status().contenders.size(), 5U);
    }
  }

  void a_cheat_is_caught_and_the_honest_are_trusted_data() {
    QTest::addColumn<QString>("method");
    for (const char* method : {"slices", "async", "sync", "es", "pipeline"}) QTest::newRow(method) << method;
  }
  void a_cheat_is_caught_and_the_honest_are_trusted() {
    const QFETCH(QString, method);
    Harness harness(method == "slices" || method == "async" ? 5 : 2, splitting(method.toStdString()));
    const FakeVolunteers volunteers = {{.cheat = Cheat::flipped}, {}, {}};
    harness.play(volunteers);
    QCOMPARE(harness.record_of(volunteers[0]).standing, Standing::quarantined);
    QCOMPARE(harness.record_of(volunteers[0]).earned_tokens, 0);
    QCOMPARE(harness.record_of(volunteers[1]).standing, Standing::trusted);
    QCOMPARE(harness.record_of(volunteers[2]).standing, Standing::trusted);
    QCOMPARE(harness.status().tokens, harness.status().target_tokens);
    QVERIFY(harness.log_of(volunteers[1]).find("a copy") == std::string::npos);
    QVERIFY(harness.log_of(volunteers[2]).find("a copy") == std::string::npos);
  }

  void a_copy_of_a_slice_is_doubted() {
    Overrides settings = splitting("slices");
    settings.insert(settings.end(), {{"slices.parts", "2"}, {"volunteers", "4"}});
    Harness harness(2, settings);
    harness.stop_sampled_audits();
    FakeVolunteers volunteers = harness.trusted(2);
    volunteers[1].cheat = Cheat::copy;
    const Unit original = harness.must_lease(volunteers[0]);
    const Unit copied = harness.must_lease(volunteers[1]);
    QCOMPARE(std::get<TrainJob>(copied.job).trainable, std::get<TrainJob>(original.job).trainable);
    harness.deliver(volunteers[0], original);
    harness.deliver(volunteers[1], copied);
    VERIFY_CONTAINS(harness.log_of(volunteers[1]), formatted("a copy of unit {}", original.id));
  }

  void a_pipeline_and_a_batch_cut_any_way_reach_the_same_weights_although_one_cheats() {
    Harness alone(1, splitting("sync"));
    alone.play(alone.trusted(1));
    Overrides exact = splitting("pipeline");
    exact.emplace_back("pipeline.bits", "32");
    for (const Overrides& settings : {splitting("sync"), exact}) {
      Harness harness(1, settings);
      QCOMPARE_GT(largest_difference(alone, harness), 1e-2);
      harness.play({{.cheat = Cheat::flipped}, {}, {}, {}});
      QCOMPARE_LT(largest_difference(alone, harness), 1e-4);
    }
  }

  void a_pipeline_goes_back_to_a_kept_round_and_arrives_where_it_was() {
    Harness harness(2, splitting("pipeline"));
    const FakeVolunteers volunteers = harness.trusted(1);
    harness.stop_sampled_audits();
    harness.play(volunteers);
    const std::vector<Hash> end = harness.project.folder().latest_parts();
    QCOMPARE(end.size(), 3U);
    harness.coordinator->execute(admin::RollBack{8}, harness.now);
    QVERIFY(harness.project.folder().latest_parts() != end);
    harness.play(volunteers);
    QVERIFY(harness.project.folder().latest_parts() == end);
    VERIFY_FAILS(harness.project.folder().kept_round(3), "does not keep round 3");
  }

  void a_gpu_groups_unit_is_confirmed_by_one_device() {
    Harness harness(4, {{"volunteers", "2"}});
    const FakeVolunteer group{.speed = 200, .group_speeds = {150, 50}};
    const Unit unit = harness.must_lease(group);
    QCOMPARE(std::get<TrainJob>(unit.job).split, (std::vector<int64_t>{9, 3}));
    harness.deliver(group, unit);
    harness.play({group});
    QCOMPARE(harness.record_of(group).standing, Standing::trusted);
    QCOMPARE(harness.count_in_log("failed"), 0);
  }

  void no_replay_goes_to_a_card_that_it_does_not_fit() {
    const Harness harness(2, {{"method", "slices"}, {"slices.parts", "1"}, {"volunteers", "2"}});
    const Job whole = harness.must_lease({}).job;
    const FakeVolunteer small{.memory_bytes = gpu_memory_bytes(harness.setup.model, {}) - 1};
    const Job piece = harness.must_lease(small).job;
    QCOMPARE_LE(gpu_memory_bytes(harness.setup.model, partition_of(piece)), small.memory_bytes);
    QVERIFY(harness.must_lease({}).job == whole);
  }
};

QTEST_GUILESS_MAIN(TestAuditsByMethod)
#include "test_audits_by_method.moc"
