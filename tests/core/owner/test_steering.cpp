// These tests change a real project while it is served, and watch what its server tells the owner.
#include <mutex>
#include <nlohmann/json.hpp>

#include "core/owner/admin/administration.h"
#include "core/owner/admin/change_settings.h"
#include "core/owner/create/add_data.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

#define EVENTUALLY(condition) QVERIFY(QTest::qWaitFor([&] { return (condition); }, 60000))

namespace {

constexpr int64_t round_tokens = TestProject::round_tokens;

// Receives a webhook's messages on loopback, after it has refused the first few.
class Receiver {
 public:
  explicit Receiver(int refusals = 0) : refusals_(refusals) {}

  std::string url() const { return formatted("http://127.0.0.1:{}/secret", server_.port()); }
  std::vector<Json> messages() const {
    const std::scoped_lock lock(mutex_);
    return messages_;
  }

 private:
  void receive(const HttpRequest& request, const std::shared_ptr<Reply>& reply) {
    const std::scoped_lock lock(mutex_);
    const bool accepts = refusals_-- <= 0 && request.path == "/secret";
    if (accepts) messages_.push_back(Json::parse(request.body));
    reply->send({.status = accepts ? 200 : 503});
  }

  mutable std::mutex mutex_;
  int refusals_;
  std::vector<Json> messages_;
  HttpServer server_{"127.0.0.1",
                     0,
                     nullptr,
                     {.upload_slot = [](const std::string&) { return std::nullopt; },
                      .count = [](int64_t, int64_t) {},
                      .handle = std::bind_front(&Receiver::receive, this)}};
};

std::jthread volunteer_for(const TestProject& project) {
  return std::jthread([&](const std::stop_token& stop) { donate(project.volunteer(), project.invite(), stop); });
}

std::vector<Metric> series_of(const TestProject& project, const std::string& name) {
  return Ledger(project.folder().ledger_file()).metrics().series()[name];
}

Path capitals_beside(const TestProject& project) {
  Path file = project.scratch() / "capitals.txt";
  write_file(file, random_letters(3000, 1, 'A', 4));
  return file;
}

}  // namespace

class TestSteering : public QObject {
  Q_OBJECT

 private slots:
  void a_served_project_follows_a_new_learning_rate_and_can_be_ended_early() {
    TestProject project(10'000, {{"recipe.warmup_steps", "0"}, {"recipe.ramp_steps", "0"}, {"trust.checks", "on"}});
    const std::string folder = project.folder().path().string();
    VERIFY_CONTAINS(run_lullwork({"finish", folder}).err, "has not finished a round");
    project.serve();
    const std::jthread volunteer = volunteer_for(project);
    EVENTUALLY(project.status().round >= 2);
    QCOMPARE(run_lullwork({"set", folder, "recipe.muon_rate=0.002", "--json"}).json()[0]["live"], true);
    EVENTUALLY(series_of(project, "train/learning_rate").back().value == 0.002);
    QCOMPARE_GT(series_of(project, "train/learning_rate").front().value, 0.01);

    const int64_t round = run_lullwork({"finish", folder, "--json"}).json()["round"];
    EVENTUALLY(project.status().finished());
    const ProjectStatus status = project.status();
    QVERIFY(status.round == round && status.rounds == round && status.full && status.rejected == 0);
    QCOMPARE(run_lullwork({"extend", folder, "--tokens", "0.96K", "--json"}).json()["rounds"], round + 1);
  }

  void each_method_that_goes_round_by_round_can_be_ended_early() {
    for (const char* const method : {"slices", "async", "sync", "es", "pipeline"}) {
      qInfo("%s", method);
      TestProject project(10'000, {{"method", method}, {"model.layers", "2"}});
      project.serve();
      const std::jthread volunteer = volunteer_for(project);
      EVENTUALLY(project.status().round >= 2);
      const int64_t round = Administration(project.folder().path()).finish().round;
      EVENTUALLY(project.status().finished());
      QCOMPARE(project.status().round, round);
    }
  }

  void setting_keeps_the_owners_comments_and_a_mistake_changes_nothing() {
    const TestProject project(1, {{"name", "Zoë"}});
    const Path folder = project.folder().path();
    const Path file = ProjectFolder::settings_in(folder);
    const std::string own = "version = 1\r\nname = \"Zoë\" # Mine.\r\n[Recipe] # Ours.\r\nadam_rate = 0.5";
    write_file(file, own);
    for (const auto& [key, value, words] :
         std::vector<std::array<std::string, 3>>{{"recipe.steps", "9", "make a new project"},
                                                 {"tokens", "9", "lullwork extend"},
                                                 {"recipe.muon_rate", "fast", "recipe.muon_rate"},
                                                 {"server.webhook", "file:///x", "https://"},
                                                 {"recipe.table_rate", "1", "must stay 0"}})
      VERIFY_FAILS(change_settings(folder, {{"owner", "Ann"}, {key, value}}), words);
    QCOMPARE(read_file(file), own);

    const std::string name = "\"测试\" \\ # x";
    change_settings(folder, {{"name", name},
                             {"owner", "Ann"},
                             {"recipe.adam_rate", "1e-3"},
                             {"recipe.patience", "1k"},
                             {"server.disk_gb", "7"}});
    const ProjectSettings settings = project.folder().settings();
    QVERIFY(settings.name == name && settings.about.owner == "Ann" && settings.disk_gb == 7);
    QVERIFY(settings.recipe.optimiser.adam_rate == 1e-3 && settings.recipe.patience == 1000);
    VERIFY_CONTAINS(read_file(file), "x\" # Mine.");
    VERIFY_CONTAINS(read_file(file), "[Recipe] # Ours.");
  }

  void a_served_project_learns_added_data_and_keeps_its_link_and_credit() {
    TestProject project(12, {{"trust.checks", "on"}, {"recipe.warmup_steps", "0"}});
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const ProjectStatus before = project.status();
    const NewData capitals{{capitals_beside(project)}};
    const AddedData added = add_data(project.folder().path(), capitals);
    QVERIFY(added.share == 0.5 && std::abs(added.passes - 1) < 0.01);
    VERIFY_FAILS(add_data(project.folder().path(), capitals), "added already");

    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const ProjectStatus after = project.status();
    QVERIFY(!after.diverged && after.volunteers == 1 && after.rounds == added.controls.rounds);
    QCOMPARE(after.credited_tokens, after.target_tokens);
    // The earlier rounds were measured on easier rows, and must not count as better.
    QCOMPARE_GT(after.best_round().value_or(0), before.round);
    const std::vector<Metric> on_capitals = series_of(project, "held_out/loss/capitals.txt");
    QCOMPARE(on_capitals.front().round, before.round);
    QCOMPARE_LT(on_capitals.back().value, 0.5 * on_capitals.front().value);
    QCOMPARE(series_of(project, "held_out/loss/original").size(), on_capitals.size());
    QCOMPARE(run_lullwork({"backup", project.folder().path(), project.scratch() / "backup"}).status, 0);
  }

  void data_is_added_in_mid_round_and_an_interrupted_addition_is_completed() {
    TestProject project(10'000);
    project.serve();
    const std::jthread volunteer = volunteer_for(project);
    EVENTUALLY(project.status().round >= 1);
    const Path folder = project.folder().path();
    const NewData capitals{.data = {capitals_beside(project)}, .share = 0.5, .tokens = 0};
    QCOMPARE(add_data(folder, capitals).controls.rounds, 10'000);
    EVENTUALLY(series_of(project, "held_out/loss/capitals.txt").size() >= 3);

    auto [settings, data] = read_prepared(ProjectFolder::prepared_in(folder));
    data.additions.back().is_pending = true;
    data.additions.back().target_tokens += round_tokens;
    write_prepared(ProjectFolder::prepared_in(folder), settings, data);
    VERIFY_FAILS(add_data(folder, capitals), "is now complete");
    QCOMPARE(Administration(folder).controls().rounds, 10'001);
    VERIFY_FAILS(add_data(TestProject(1, {{"method", "sync"}}).folder().path(), capitals), "only under average");
  }

  void a_project_that_stops_improving_ends_by_its_patience() {
    TestProject project(10'000, {{"recipe.patience", "2"}, {"recipe.outer_rate", "0"}});
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    QCOMPARE(project.status().round, 3);
  }

  void the_webhook_hears_of_a_pause_and_of_the_end_once() {
    const Receiver receiver(1);
    TestProject project(2, {{"name", "@everyone <!here> *x*"}, {"server.webhook", receiver.url()}});
    project.serve();
    Administration owner(project.folder().path());
    owner.pause();
    EVENTUALLY(receiver.messages().size() == 1);
    owner.resume();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    project.stop_serving();
    project.serve();
    project.stop_serving();
    const std::vector<Json> messages = receiver.messages();
    QCOMPARE(messages.size(), 2U);
    QVERIFY(messages[0]["event"] == "paused" && messages[1]["event"] == "finished" && messages[1]["round"] == 2);
    VERIFY_CONTAINS(messages[1]["text"], "&lt;!here&gt; *x* has finished");
    VERIFY_CONTAINS(messages[1]["content"], "\\<!here\\> \\*x\\* has finished");
    QCOMPARE(to_text(messages[1]["allowed_mentions"]), "{\"parse\":[]}");
  }

  void a_webhook_that_is_set_later_hears_of_a_divergence() {
    const Receiver receiver;
    TestProject project(30, {{"recipe.adam_rate", "5"}, {"recipe.warmup_steps", "0"}});
    project.serve();
    change_settings(project.folder().path(), {{"server.webhook", receiver.url()}});
    const std::jthread volunteer = volunteer_for(project);
    EVENTUALLY(receiver.messages().size() == 1);
    QCOMPARE(receiver.messages()[0]["event"], "diverged");
    QCOMPARE_GT(series_of(project, "held_out/loss").size(), 1U);
    Administration(project.folder().path()).roll_back(0);
    QCOMPARE(series_of(project, "held_out/loss").size(), 1U);
  }
};

QTEST_GUILESS_MAIN(TestSteering)
#include "test_steering.moc"
