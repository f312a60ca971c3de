// Audits where no average hides a result: in an expert's chain, and in a search.
#include "tests/core/coordinator/court.h"

using namespace lullwork;

namespace {

// Each has four units.
Overrides experts(int count) {
  return {{"method", "experts"},
          {"experts.count", std::to_string(count)},
          {"tokens", std::to_string(int64_t{4} * count * TestProject::round_tokens)}};
}

std::vector<std::string> honest_heads(int count) {
  Court court(1, experts(count));
  court.play(court.trusted(1));
  return court.project.folder().latest_experts();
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
      QVERIFY(court.project.folder().latest_experts() == expected);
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
    QVERIFY(court.project.folder().latest_experts() == honest_heads(2));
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
    QVERIFY(court.project.folder().latest_experts() == honest_heads(3));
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
};

QTEST_GUILESS_MAIN(TestAuditsApart)
#include "test_audits_apart.moc"
