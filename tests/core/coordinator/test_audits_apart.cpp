// Audits where no average hides a result: in an expert's chain, in a search, and in the methods that split work.
#include "core/tensors/files/safetensors.h"
#include "tests/core/coordinator/court.h"

using namespace lullwork;

namespace {

std::vector<std::string> heads_of(const Court& court) {
  std::vector<std::string> heads;
  for (const ExpertPoint& head : court.project.folder().experts_in(LastRound{})) heads.push_back(head.weights);
  return heads;
}

// Each has four units.
Overrides experts(int count) {
  return {{"method", "experts"},
          {"experts.count", std::to_string(count)},
          {"tokens", std::to_string(int64_t{4} * count * TestProject::round_tokens)}};
}

std::vector<std::string> honest_heads(int count) {
  Court court(1, experts(count));
  court.play(court.trusted(1));
  return heads_of(court);
}

Overrides splitting(const std::string& method) {
  Overrides settings = {{"method", method}, {"model.layers", "2"}};
  if (method == "es") settings.insert(settings.end(), {{"es.pairs", "8"}, {"es.rows", "1"}, {"es.sigma", "0.03"}});
  return settings;
}

double largest_difference(const Court& one, const Court& other) {
  const TensorSet theirs = decode_safetensors(other.project.folder().kept_round(LastRound{}).snapshot);
  double largest = 0;
  for (const auto& [name, tensor] : decode_safetensors(one.project.folder().kept_round(LastRound{}).snapshot)) {
    for (size_t at = 0; at < tensor.values.size(); ++at)
      largest = std::max<double>(largest, std::abs(tensor.values[at] - theirs.at(name).values[at]));
  }
  return largest;
}

}  // namespace

class TestAuditsApart : public QObject {
  Q_OBJECT

 private slots:
  void a_cheat_leaves_no_trace_in_any_expert() {
    const std::vector<std::string> expected = honest_heads(3);
    for (const Cheat cheat :
         {Cheat::zeros, Cheat::noise, Cheat::too_large, Cheat::flipped, Cheat::wrong_data, Cheat::half_steps}) {
      Court court(1, experts(3));
      const Members members = {{.cheat = cheat, .speed = 1000}, {}, {}};
      court.play(members);
      QCOMPARE(court.person(members[0]).standing, "quarantined");
      QCOMPARE(court.person(members[0]).earned_tokens, 0);
      QCOMPARE(court.count_in_log("failed") > 0, true);
      QVERIFY(heads_of(court) == expected);
    }
  }

  void units_that_were_published_before_their_audit_are_undone() {
    Court court(1, experts(2));
    const Member cheat{.cheat = Cheat::half_steps};
    court.server_keeps_up = false;
    for (int unit = 0; unit < 3; ++unit) court.pass({cheat});
    QCOMPARE(court.status().experts.at(0).tokens, 3 * TestProject::round_tokens);
    court.server_keeps_up = true;
    court.run_replays();
    QCOMPARE(court.status().experts.at(0).tokens, 0);
    court.play(court.trusted(1));
    QVERIFY(heads_of(court) == honest_heads(2));
  }

  void a_result_outlives_the_rounds_that_pass_while_it_waits() {
    Court court(1, experts(3));
    court.stop_chance_audits();
    const Members members = court.trusted(2);
    const Unit slow = court.must_lease(members[0]);
    court.play({members[1]}, 2);
    court.deliver(members[0], slow);
    court.coordinator->tick(++court.now);
    court.play(members);
    QVERIFY(heads_of(court) == honest_heads(3));
    QCOMPARE(court.status().credited_tokens, 12 * TestProject::round_tokens);
  }

  void only_a_unit_names_its_experts_line() {
    Court court(1, experts(3));
    const Members members = court.trusted(1);
    court.pass(members);
    const LeaseAnswer answer = court.ask(members[0]);
    QCOMPARE(open_manifest(answer.manifest, court.name).lines.size(), 1U);
    const Unit unit = open_unit(answer.unit.value_or(""), court.name);
    QCOMPARE(unit.lines.at(0).chain.at(0).from, court.project.folder().data().first_weights);
    QCOMPARE(unit.lines.at(0).chain.at(0).to, std::get<TrainJob>(unit.job).model.weights);
  }

  void a_volunteer_that_understates_its_scores_is_caught_however_trusted() {
    Court parents(1, experts(2));
    parents.play(parents.trusted(1));
    for (const bool trusted : {false, true}) {
      Court court(parents.project,
                  {{"method", "evolve"}, {"evolve.rows", "4"}, {"evolve.population", "4"}, {"tokens", "1024"}});
      court.stop_chance_audits();
      Members members = trusted ? court.trusted(2) : Members(2);
      members[0].cheat = Cheat::noise;
      court.play(members);
      QCOMPARE(court.person(members[0]).standing, "quarantined");
      QCOMPARE(court.person(members[1]).standing, "trusted");
      QCOMPARE(court.status().contenders.size(), 5U);
    }
  }

  void a_cheat_is_caught_and_the_honest_are_trusted_data() {
    QTest::addColumn<QString>("method");
    for (const char* method : {"slices", "async", "sync", "es", "pipeline"}) QTest::newRow(method) << method;
  }
  void a_cheat_is_caught_and_the_honest_are_trusted() {
    const QFETCH(QString, method);
    Court court(method == "slices" || method == "async" ? 5 : 2, splitting(method.toStdString()));
    const Members members = {{.cheat = Cheat::flipped}, {}, {}};
    court.play(members);
    QCOMPARE(court.person(members[0]).standing, "quarantined");
    QCOMPARE(court.person(members[0]).earned_tokens, 0);
    QCOMPARE(court.person(members[1]).standing, "trusted");
    QCOMPARE(court.person(members[2]).standing, "trusted");
    QCOMPARE(court.status().tokens, court.status().target_tokens);
    QVERIFY(court.log_of(members[1]).find("a copy") == std::string::npos);
    QVERIFY(court.log_of(members[2]).find("a copy") == std::string::npos);
  }

  void a_copy_of_a_slice_is_doubted() {
    Overrides settings = splitting("slices");
    settings.insert(settings.end(), {{"slices.parts", "2"}, {"volunteers", "4"}});
    Court court(2, settings);
    court.stop_chance_audits();
    Members members = court.trusted(2);
    members[1].cheat = Cheat::copy;
    const Unit original = court.must_lease(members[0]);
    const Unit copied = court.must_lease(members[1]);
    QCOMPARE(std::get<TrainJob>(copied.job).trainable, std::get<TrainJob>(original.job).trainable);
    court.deliver(members[0], original);
    court.deliver(members[1], copied);
    VERIFY_CONTAINS(court.log_of(members[1]), formatted("a copy of unit {}", original.id));
  }

  void a_pipeline_and_a_batch_cut_any_way_reach_the_same_weights_although_one_cheats() {
    Court alone(1, splitting("sync"));
    alone.play(alone.trusted(1));
    Overrides exact = splitting("pipeline");
    exact.emplace_back("pipeline.bits", "32");
    for (const Overrides& settings : {splitting("sync"), exact}) {
      Court court(1, settings);
      QCOMPARE_GT(largest_difference(alone, court), 1e-2);
      court.play({{.cheat = Cheat::flipped}, {}, {}, {}});
      QCOMPARE_LT(largest_difference(alone, court), 1e-4);
    }
  }

  void a_pipeline_goes_back_to_a_kept_round_and_arrives_where_it_was() {
    Court court(2, splitting("pipeline"));
    const Members members = court.trusted(1);
    court.stop_chance_audits();
    court.play(members);
    const std::vector<std::string> end = court.project.folder().latest_parts();
    QCOMPARE(end.size(), 3U);
    court.coordinator->obey(order::RollBack{8}, court.now);
    QVERIFY(court.project.folder().latest_parts() != end);
    court.play(members);
    QVERIFY(court.project.folder().latest_parts() == end);
    VERIFY_FAILS(court.project.folder().kept_round(3), "does not keep round 3");
  }

  void a_crews_unit_is_confirmed_by_one_device() {
    Court court(4, {{"volunteers", "2"}});
    const Member crew{.speed = 200, .crew = {150, 50}};
    const Unit unit = court.must_lease(crew);
    QCOMPARE(std::get<TrainJob>(unit.job).split, (std::vector<int64_t>{9, 3}));
    court.deliver(crew, unit);
    court.play({crew});
    QCOMPARE(court.person(crew).standing, "trusted");
    QCOMPARE(court.count_in_log("failed"), 0);
  }

  void no_replay_goes_to_a_card_that_it_does_not_fit() {
    const Court court(2, {{"method", "slices"}, {"slices.parts", "1"}, {"volunteers", "2"}});
    const Job whole = court.must_lease({}).job;
    const Member small{.memory_bytes = gpu_memory_bytes(court.setup.model, {}) - 1};
    const Job piece = court.must_lease(small).job;
    QCOMPARE_LE(gpu_memory_bytes(court.setup.model, partition_of(piece)), small.memory_bytes);
    QVERIFY(court.must_lease({}).job == whole);
  }
};

QTEST_GUILESS_MAIN(TestAuditsApart)
#include "test_audits_apart.moc"
