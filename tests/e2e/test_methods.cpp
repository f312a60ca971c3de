// These tests run the methods that split the work through the real server and real volunteers.
#include <nlohmann/json.hpp>

#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::vector<HistoryEntry> history_in(const Path& home) { return History(Home(home).history_file()).entries(); }

}  // namespace

class TestMethods : public QObject {
  Q_OBJECT

 private slots:
  void a_crowd_finishes_although_one_is_killed_and_the_model_is_usable_data() {
    QTest::addColumn<QString>("method");
    for (const char* method : {"slices", "async", "sync", "es", "pipeline"}) QTest::newRow(method) << method;
  }
  void a_crowd_finishes_although_one_is_killed_and_the_model_is_usable() {
    const QFETCH(QString, method);
    Overrides settings = {{"method", method.toStdString()},
                          {"model.layers", "2"},
                          {"volunteers", "2"},
                          {"trust.checks", "on"},
                          {"server.lease_seconds", "2"}};
    if (method == "sync") settings.emplace_back("sync.bits", "8");
    if (method == "es") settings.insert(settings.end(), {{"es.rows", "2"}, {"es.sigma", "0.03"}, {"tokens", "61440"}});
    TestProject project(method == "slices" || method == "async" ? 12 : 4, settings);
    project.serve();
    const Path folder = project.folder().path();
    const auto donating = [&](const char* home) {
      return Words{"donate",    project.invite().link(),
                   "--home",    project.scratch() / home,
                   "--device",  "cpu",
                   "--threads", "1",
                   "--always",  "--json"};
    };
    {
      const Running doomed(donating("doomed"));
      QVERIFY(QTest::qWaitFor([&] { return project.status().round >= 1; }, 60'000));
    }
    QVERIFY(!project.status().finished());
    Running first(donating("first"));
    Running second(donating("second"));
    QVERIFY(first.finish().json()["finished"] == true && second.finish().json()["finished"] == true);

    const ProjectStatus status = project.status();
    QCOMPARE(status.tokens, status.target_tokens);
    QCOMPARE(status.rejected, 0);
    QCOMPARE_LT(status.loss().value_or(99), status.curve.front().loss - 0.3);
    const auto loss_of = [&](const Path& model) {
      return run_lullwork({"eval", model, "--data", project.scratch() / "text.txt", "--device", "cpu", "--json"})
          .json()
          .at("loss")
          .get<double>();
    };
    run_lullwork({"export", folder, project.scratch() / "model", "--json"}).json();
    QCOMPARE_LT(std::abs(loss_of(project.scratch() / "model") - status.best.value_or(LossPoint{.loss = 99}).loss), 0.1);
    const TestProject next(project, {});
    QCOMPARE(next.folder().kept_round(0).snapshot, project.folder().kept_round(BestRound{}).snapshot);
  }

  void two_gpus_of_one_pc_send_one_delta_a_round_and_one_goes_on_alone() {
    TestProject project(40, {{"volunteers", "2"}, {"trust.checks", "on"}});
    project.serve();
    FakePc pc(2);
    const Path home = project.scratch() / "home";
    Volunteer volunteer({.home = home, .overrides = {.threads = 1}, .edges = pc.edges()});
    volunteer.join(project.invite());
    const auto shared_units = [&] {
      const Ledger ledger(project.folder().ledger_file());
      int64_t count = 0;
      for (int64_t unit = 1; const std::optional<Lease> lease = ledger.leases().find(unit); ++unit)
        count += lease->state == LeaseState::accepted && std::get<TrainJob>(lease->job).split.size() == 2 ? 1 : 0;
      return count;
    };
    QVERIFY(QTest::qWaitFor([&] { return shared_units() >= 6; }, 60'000));
    std::set<std::string> senders;
    for (const HistoryEntry& entry : history_in(home)) senders.insert(entry.device_key);
    QCOMPARE(senders.size(), 1U);
    pc.change([&](PcState& state) { state.gpus.at(*senders.begin()).celsius = 99; });
    run_lullwork({"extend", project.folder().path(), "--tokens", "38400", "--json"}).json();
    volunteer.join(project.invite());
    QVERIFY(QTest::qWaitFor([&] { return project.status().finished(); }, 120'000));
    QCOMPARE(project.status().rejected, 0);
    QCOMPARE(project.status().tokens, 80 * TestProject::round_tokens);
  }

  void the_plan_says_what_the_link_allows_and_wrong_settings_name_their_cause() {
    const ScratchFolder scratch;
    const Path text = scratch.path() / "text.txt";
    write_file(text, made_up_text(20'000));
    const auto init = [&](const char* method, Words words) {
      words.insert(words.begin(), {"init", scratch.path() / "p", "--data", text, "--method", method});
      return run_lullwork(words);
    };
    const auto plan = [&](const char* method, const char* uplink) {
      return init(method, {"--model", "medium", "--uplink", uplink, "--plan", "--json"}).json();
    };
    VERIFY_CONTAINS(init("pipeline", {"--plan"}).out, "however fast the cards");
    QVERIFY(plan("pipeline", "5")["link_tokens_per_second"] < plan("pipeline", "50")["link_tokens_per_second"]);
    QVERIFY(plan("pipeline", "50")["link_tokens_per_second"].get<double>() <
            plan("average", "50")["link_tokens_per_second"].get<double>() / 50);
    QVERIFY(plan("pipeline", "50")["gpu_memory_bytes"].get<double>() <
            plan("average", "50")["gpu_memory_bytes"].get<double>() / 2);
    const std::vector<std::pair<Finished, const char*>> cases = {
        {init("pipeline", {"--set", "pipeline.stages=3"}), "the model's 2 layers"},
        {init("pipeline", {"--set", "pipeline.micro_batches=99"}), "cannot exceed recipe.rows_per_step"},
        {init("sync", {"--set", "sync.bits=16"}), "8 or 32"},
        {init("sync", {"--set", "recipe.outer_rate=1"}), "There is no setting"},
        {init("slices", {"--set", "slices.parts=99"}), "21 tensors"},
        {init("slices", {"--set", "recipe.rows_per_step=4"}), "Each of 4 parts"},
        {init("es", {"--set", "es.kind=lora"}), "trained seed"},
        {init("es", {"--set", "es.score=exact_match"}), "needs data with answers"},
        {run_lullwork({"sweep", scratch.path() / "p", "--data", text, "--method", "async"}),
         "the method async does not"}};
    for (const auto& [finished, cause] : cases) VERIFY_CONTAINS(finished.err, cause);
    QVERIFY(!std::filesystem::exists(scratch.path() / "p"));
  }
};

QTEST_GUILESS_MAIN(TestMethods)
#include "test_methods.moc"
