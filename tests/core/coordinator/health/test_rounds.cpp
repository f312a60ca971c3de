// These tests check what protects a run: a consistent loss curve, a pause when training diverges, the keeping of the
// best round, and a rollback that can be undone.
#include <nlohmann/json.hpp>

#include "core/coordinator/health/divergence.h"
#include "core/crypto/sha256.h"
#include "core/net/url.h"
#include "core/owner/models/export_project.h"
#include "core/owner/project/settings_file.h"
#include "core/server/site/metrics.h"
#include "tests/core/coordinator/harness.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

Overrides for_one() { return {{"volunteers", "1"}}; }

void change_setting(const TestProject& project, const std::string& key, const std::string& value) {
  ProjectSettings settings = project.folder().settings();
  find_setting(settings, key).set_from_text(value);
  write_settings(project.folder().path() / "project.toml", settings);
}

void restart_with(Harness& harness, const std::string& key, const std::string& value) {
  change_setting(harness.project, key, value);
  harness.setup = harness.project.folder().setup(log_nowhere);
  harness.coordinator = std::make_unique<Coordinator>(harness.setup);
  harness.now = 0;
}

// Runs the owner's jobs, but reports a loss that is lowest in round 3 in place of the true one.
void run_jobs_favouring_round_three(Harness& harness) {
  while (const std::optional<QueuedJob> queued = harness.coordinator->next_job()) {
    OwnerJobDone done = harness.run(queued->work);
    if (done.tag.starts_with("evaluate")) done.scores["loss"] = harness.status().round == 3 ? 2.0 : 2.1;
    harness.coordinator->finish_job(queued->id, done, harness.now);
  }
}

bool diverges(const std::vector<double>& losses) {
  std::vector<LossPoint> newest_first;
  for (const double loss : losses) newest_first.insert(newest_first.begin(), {std::ssize(newest_first), 0, loss});
  const LossPoint best = *std::ranges::min_element(newest_first, {}, &LossPoint::loss);
  newest_first.resize(std::min(std::ssize(newest_first), lasting_measurements));
  return divergence_in(newest_first, best).has_value();
}

int64_t best_round(const ProjectStatus& status) { return status.best.value_or(LossPoint{.round = -1}).round; }

}  // namespace

class TestRounds : public QObject {
  Q_OBJECT

 private slots:
  void a_leap_or_a_lasting_rise_is_divergence_and_a_spike_is_not() {
    QVERIFY(diverges({5.5, 2.6, 51}));
    QVERIFY(diverges({5.5, 2.6, 3.4, 3.5, 3.4}));
    QVERIFY(!diverges({5.5, 2.6, 4.5, 3.4, 2.7}));
    QVERIFY(!diverges({2.0, 1.4, 1.5, 1.6, 1.7}));
    QVERIFY(!diverges({2.0, 0.01, 0.05, 0.1, 0.2}));
  }

  void a_diverging_run_pauses_and_goes_on_from_its_last_good_round() {
    Harness harness(30, {{"volunteers", "1"}, {"recipe.warmup_steps", "0"}, {"trust.checks", "off"}});
    const FakeVolunteers alone(1);
    harness.play(alone, 5);
    restart_with(harness, "recipe.adam_rate", "5");
    for (int i = 0; i < 10; ++i) harness.step(alone);

    const Path folder = harness.project.folder().path();
    const Json status = run_lullwork({"status", folder, "--json"}).json();
    QVERIFY(status.at("diverged") == true && status.at("state") == "paused" && status.at("best").at("round") == 5);
    QCOMPARE_LE(status.at("round").get<int>(), 8);
    for (const char* const part : {"The held-out loss rose from", "lullwork rollback --round 5"})
      VERIFY_CONTAINS(run_lullwork({"status", folder}).out, part);
    VERIFY_CONTAINS(harness.ask(alone[0]).reason, "diverged");
    VERIFY_CONTAINS(run_lullwork({"rehearse", folder, "--device", "cpu"}).err, "Training has diverged");

    harness.owner.roll_back(5);
    harness.run_jobs();
    QVERIFY(!harness.status().diverged && harness.ask(alone[0]).paused);
    restart_with(harness, "recipe.adam_rate", "0.01");
    harness.owner.resume();
    harness.play(alone);
    QVERIFY(harness.status().problem.empty() && best_round(harness.status()) > 20);
  }

  void a_loss_or_an_update_that_is_not_finite_pauses_the_project_data() {
    QTest::addColumn<QString>("tag");
    QTest::newRow("The held-out loss is not finite in round 2.") << "evaluate";
    QTest::newRow("The round's update is not finite.") << "fold";
  }
  void a_loss_or_an_update_that_is_not_finite_pauses_the_project() {
    QFETCH(const QString, tag);
    Harness harness(4, {{"volunteers", "1"}, {"trust.checks", "off"}});
    const FakeVolunteers alone(1);
    harness.play(alone, 1);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    while (const std::optional<QueuedJob> queued = harness.coordinator->next_job()) {
      const bool fails = queued->work.tag == tag.toStdString();
      harness.coordinator->finish_job(
          queued->id, fails ? OwnerJobDone{.tag = queued->work.tag} : harness.run(queued->work), harness.now);
    }
    const ProjectStatus status = harness.status();
    QVERIFY(status.diverged && status.state == ProjectState::paused && !status.loss() && best_round(status) == 1);
    VERIFY_CONTAINS(status.problem, QTest::currentDataTag());
  }

  void failures_reach_the_owner_and_a_liar_cannot_stall_the_project() {
    Harness harness(3, {{"volunteers", "1"}, {"trust.checks", "off"}});
    const FakeVolunteer liar;
    for (int attempt = 0; attempt < 3; ++attempt) {
      QVERIFY(!harness.status().diverged);
      harness.must_lease(liar);
      harness.coordinator->leases().release({liar.id(), {"cpu", "The loss is not finite.", true}}, harness.now);
    }
    QVERIFY(harness.status().diverged && harness.status().state == ProjectState::paused && harness.ask(liar).paused);
    VERIFY_CONTAINS(run_lullwork({"status", harness.project.folder().path()}).out,
                    "1 device says: The loss is not finite.");

    harness.play(FakeVolunteers(1), 1);
    QVERIFY(!harness.status().diverged && harness.status().state == ProjectState::training && harness.lease(liar));
  }

  void real_volunteers_wait_while_their_units_are_not_finite() {
    const TestProject project(4, {{"recipe.adam_rate", "10"},
                                  {"recipe.muon_rate", "10"},
                                  {"recipe.adam_decay", "10"},
                                  {"recipe.muon_decay", "10"},
                                  {"recipe.warmup_steps", "0"},
                                  {"recipe.steps", "20"},
                                  {"recipe.rows_per_step", "3"}});
    std::optional<Running> server(std::in_place, Words{"serve", project.folder().path(), "--listen", "127.0.0.1:0"});
    const std::string link = server->first_line();
    Running volunteer({"donate", link, "--home", project.scratch() / "home", "--device", "cpu", "--always"});
    QTRY_VERIFY_WITH_TIMEOUT(project.status().diverged, 60'000);
    VERIFY_CONTAINS(project.status().problem, "not finite on every device");
    VERIFY_CONTAINS(project.status().failures.at(0).reason, "not finite");

    server.reset();
    for (const char* const key : {"recipe.adam_rate", "recipe.muon_rate", "recipe.adam_decay", "recipe.muon_decay"})
      change_setting(project, key, "0.01");
    server.emplace(Words{"serve", project.folder().path(), "--listen", Url(parse_invite(link).origin).host_and_port()});
    QCOMPARE(volunteer.finish().status, 0);
    QVERIFY(project.status().finished() && !project.status().diverged);
  }

  void the_best_round_is_kept_and_is_what_the_owner_gets_data() {
    QTest::addColumn<QString>("method");
    QTest::addColumn<bool>("has_experts");
    QTest::newRow("average") << "average" << false;
    QTest::newRow("experts") << "experts" << true;
  }
  void the_best_round_is_kept_and_is_what_the_owner_gets() {
    QFETCH(const QString, method);
    QFETCH(const bool, has_experts);
    Overrides settings = {{"volunteers", "1"}, {"trust.checks", "off"}, {"method", method.toStdString()}};
    if (has_experts) settings.emplace_back("experts.count", "2");
    Harness harness(has_experts ? 24 : 12, settings);
    const FakeVolunteers alone(1);
    while (const std::optional<Unit> unit = harness.lease(alone[0])) {
      harness.deliver(alone[0], *unit);
      run_jobs_favouring_round_three(harness);
    }
    const ProjectStatus status = harness.status();
    QVERIFY(status.finished() && status.round == 12 && best_round(status) == 3 && status.full &&
            status.full->round == 3);

    const Path folder = harness.project.folder().path();
    const Path scratch = harness.project.scratch();
    QCOMPARE(run_lullwork({"export", folder, scratch / "best", "--json"}).json().at("round"), 3);
    QCOMPARE(run_lullwork({"export", folder, scratch / "last", "--round", "last", "--json"}).json().at("round"), 12);
    const auto loss_of = [&](Words words) {
      words.insert(words.begin(), "eval");
      words.insert(words.end(), {"--data", scratch / "text.txt", "--device", "cpu", "--context", "16", "--json"});
      return run_lullwork(words).json().at("loss").get<double>();
    };
    const double best = loss_of({folder});
    QCOMPARE(best, loss_of({folder, "--round", "3"}));
    QCOMPARE_GT(best, loss_of({folder, "--round", "last"}) + 0.1);
    QCOMPARE_LT(std::abs(best - loss_of({scratch / "best"})), 0.1);
    VERIFY_CONTAINS(run_lullwork({"export", folder, scratch / "x", "--round", "newest"}).err, "best, last or");

    QCOMPARE(harness.owner.roll_back(3).round, 3);
    run_jobs_favouring_round_three(harness);
    QCOMPARE(loss_of({folder, "--round", "last"}), best);
    QCOMPARE(harness.owner.undo_rollback().round, 12);
    run_jobs_favouring_round_three(harness);
    QVERIFY(harness.status().finished());
    harness.owner.roll_back(3);
    harness.play(alone);
  }

  void every_point_of_the_curve_is_measured_on_the_same_rows() {
    Harness harness(3, {{"volunteers", "1"}, {"trust.checks", "off"}, {"recipe.sample_rows", "4"}});
    const FakeVolunteers alone(1);
    harness.play(alone, 1);
    restart_with(harness, "recipe.sample_rows", "9");
    harness.play(alone);
    const ProjectFolder folder = harness.project.folder();
    const auto loss_on = [&](int64_t round, int64_t rows) {
      const Hash weights = harness.setup.blobs.add(folder.kept_round(round).snapshot).hash;
      EvaluateJob job{whole_model(folder.settings().model, weights)};
      append_rows(job.rows, folder.data().held_out, 0, rows);
      return harness.output_of(job).scores.at("loss");
    };
    const ProjectStatus status = harness.status();
    QCOMPARE(status.curve.size(), 4U);
    for (const LossPoint& point : status.curve) QCOMPARE(point.loss, loss_on(point.round, 4));
    QCOMPARE(status.full.value_or(LossPoint()).loss, loss_on(3, row_count(folder.data().held_out)));
    QCOMPARE_GE(preset_settings("base", 0, {}).recipe.sample_rows, 32);
  }

  void a_rollback_can_be_undone_until_the_next_round_and_counters_never_fall() {
    Harness harness(9, for_one());
    harness.stop_sampled_audits();
    const FakeVolunteers alone = harness.trusted(1);
    harness.play(alone, 7);
    const ProjectStatus before = harness.status();
    const Path folder = harness.project.folder().path();
    const Hash after_seven = harness.project.folder().latest_weights();
    harness.owner.roll_back(4);
    harness.owner.roll_back(0);
    harness.run_jobs();
    QCOMPARE(harness.status().curve.size(), 1U);
    const std::string metrics = render_metrics(harness.status(), {});
    VERIFY_CONTAINS(metrics, "lullwork_rounds_total 7\n");
    VERIFY_CONTAINS(metrics, formatted("lullwork_folded_tokens_total {}\n", before.tokens));

    QCOMPARE(run_lullwork({"rollback", folder, "--undo", "--json"}).json().at("round"), 7);
    harness.run_jobs();
    QVERIFY(harness.status().loss() == before.loss() && harness.status().curve.size() == 8 &&
            harness.status().rounds_ever == 7);
    QCOMPARE(sha256(harness.project.folder().kept_round(LastRound{}).snapshot), after_seven);
    QCOMPARE(harness.project.folder().kept_round(5).round, 5);

    harness.owner.roll_back(4);
    harness.play(alone, 5);
    VERIFY_FAILS(harness.owner.undo_rollback(), "no rollback to undo");
    QVERIFY(!harness.setup.blobs.has(after_seven) && harness.status().rounds_ever == 8);
  }

  void a_rehearsal_leaves_no_volunteer_behind_even_if_it_is_killed() {
    TestProject project(400);
    const Path folder = project.folder().path();
    {
      const Running killed({"rehearse", folder, "--volunteers", "2", "--device", "cpu"});
      QTRY_VERIFY_WITH_TIMEOUT(project.status().credited_tokens > 0, 60'000);
    }
    QTRY_COMPARE(project.status().state, ProjectState::stopped);
    project.serve();
    QCOMPARE(project.folder().status().state, ProjectState::training);
    Administration owner(folder);
    QVERIFY(owner.volunteers().empty() && owner.invites().empty() && project.status().credited_tokens == 0);

    const TestProject short_one(2);
    QCOMPARE(run_lullwork({"rehearse", short_one.folder().path(), "--device", "cpu", "--json"}).json().at("volunteers"),
             1);
    QVERIFY(Administration(short_one.folder().path()).volunteers().empty());
  }
};

QTEST_GUILESS_MAIN(TestRounds)
#include "test_rounds.moc"
