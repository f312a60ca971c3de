// These tests check what a project tells a newcomer: who runs it, what it costs, and what its model writes.
#include <QFile>

#include <nlohmann/json.hpp>

#include "core/methods/common/sample.h"
#include "core/owner/create/sized_settings.h"
#include "core/owner/demo/practice_project.h"
#include "core/storage/stored_job.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// Runs the next unit, if there is one, on a real trainer.
void work_once(ProjectClient& client, Trainer& trainer, const BlobFolder& cache, const PublicKey& project) {
  const SigningKey key = SigningKey::generate();
  const Assignment assignment = client.lease(key, {"cpu", 1e4, 20});
  if (!assignment.unit) return;
  const Unit unit = open_unit(assignment.signed_unit, project);
  for (const BlobRef& blob : unit.inputs) client.download(blob, cache, {});
  const StoredOutput output = run_on_blobs(trainer, unit.job, cache, {});
  client.deliver(key, sign(key, project, Result{unit.id, output.blobs, output.scores}), cache, {});
}

bool has_a_child_process() {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"), [](const Path& thread) {
    QFile children(thread / "children");
    return children.open(QFile::ReadOnly) && !children.readAll().isEmpty();
  });
}

// This method asks for a sample from a blob that does not hold weights.
class BrokenSample : public Method {
 public:
  explicit BrokenSample(ModelRef model) : model_(std::move(model)) {}

  Decision decide(const std::string& /*state*/, const Event& event, double /*now*/) const override {
    Decision decision{.state = "started"};
    if (std::holds_alternative<Started>(event)) decision.jobs.push_back(sample_job("sample", model_, {}, 0));
    if (const auto* done = std::get_if<OwnerJobDone>(&event)) decision.progress = {.finished = done->ids.empty()};
    return decision;
  }

 private:
  ModelRef model_;
};

}  // namespace

class TestStatus : public QObject {
  Q_OBJECT

 private slots:
  void the_owners_words_the_costs_and_the_last_sample_reach_the_wire_and_the_terminal() {
    TestProject project(3, {{"owner", "The \"Zoë\" lab"}, {"description", "Small words."}, {"licence", "MIT"}});
    QVERIFY(project.status().sample.empty() && !project.status().costs.round_measured);
    project.serve();
    ProjectClient client(project.invite(), curl_transport);
    Trainer trainer({.threads = 1});
    const BlobFolder cache(project.scratch() / "cache");
    while (!client.manifest().finished) work_once(client, trainer, cache, project.invite().project_key);

    const ProjectStatus status = client.status();
    QCOMPARE(status.about.owner + status.about.description + status.about.licence, "The \"Zoë\" labSmall words.MIT");
    QVERIFY(status.costs.round_measured && status.costs.bytes_per_hour > 0);
    const Path last_weights =
        ProjectFolder::blobs_in(project.folder().path()).path_of(project.folder().latest_weights());
    const ModelRef last = whole_model(client.manifest().model, cache.add(read_file(last_weights)).hash);
    QCOMPARE(status.sample, sample_text({}, run_on_blobs(trainer, sample_job("", last, {}, 0).job, cache, {}).ids));
    QCOMPARE_GT(status.sample.size(), 100U);

    const Json json = run_lullwork({"status", project.folder().path().string(), "--json"}).json();
    QVERIFY(json["about"]["licence"] == "MIT" && json["sample"] == status.sample);
    QVERIFY(json["costs"]["bytes_per_hour"] == status.costs.bytes_per_hour);
    const std::string plain = run_lullwork({"status", project.invite().link()}).out;
    for (const char* part : {"Owner          The \"Zoë\" lab\n", "since recent rounds took", "It writes      "})
      VERIFY_CONTAINS(plain, part);
    VERIFY_FAILS(preset_settings("nano", 256, {{"licence", "two\nlines"}}),
                 "licence must be one line of text, of 0 to 200");
  }

  void the_costs_cover_what_a_first_unit_moves() {
    TestProject project(2, {{"model.width", "128"}, {"model.feed_forward", "256"}});
    project.serve();
    ProjectClient client(project.invite(), curl_transport);
    const Costs costs = client.status().costs;
    int64_t inputs = 0;
    const Unit unit = client.lease(SigningKey::generate(), {"cpu", 1e4}).unit.value_or(Unit{});
    for (const BlobRef& blob : unit.inputs) inputs += blob.bytes;
    QVERIFY(costs.first_download_bytes >= inputs && costs.first_download_bytes < inputs + (inputs / 100));
    const auto two_deltas = static_cast<double>(2 * flat_delta(unit.job, 0).size());
    const double round_bytes = static_cast<double>(costs.bytes_per_hour) * costs.round_seconds / 3600;
    QVERIFY(round_bytes > two_deltas && round_bytes < 1.2 * two_deltas);
  }

  void a_round_in_which_nobody_was_online_does_not_count_as_recent() {
    const TestProject project(1);
    Ledger ledger(project.folder().path() / "ledger.sqlite");
    int64_t round = 0;
    for (const double now : {0, 5000, 5060, 90'000, 90'061, 90'123})
      ledger.project().save_progress({.round = round++}, now);
    QCOMPARE(project.status().costs.round_seconds, 61.0);
  }

  void a_failed_sample_does_not_stop_the_project() {
    const TestProject project(1);
    ProjectSetup setup = project.folder().setup(log_nowhere);
    setup.method = std::make_shared<BrokenSample>(whole_model(setup.model, setup.blobs.add("no weights").hash));
    Service service(setup, {.trainer = {.threads = 1}});
    QTRY_VERIFY_WITH_TIMEOUT(service.status().finished(), 60'000);
  }

  void the_owners_trainer_ends_when_idle_and_returns_for_the_next_job() {
    const TestProject project(1);
    HostedProject host(project.folder(), {.server = {.trainer = {.threads = 1}, .trainer_idle_seconds = 0.1}},
                       log_nowhere);
    QTRY_VERIFY_WITH_TIMEOUT(has_a_child_process(), 60'000);
    QTRY_VERIFY_WITH_TIMEOUT(!has_a_child_process(), 60'000);
    ProjectClient client(host.invite(), curl_transport);
    Trainer trainer({.threads = 1});
    work_once(client, trainer, BlobFolder(project.scratch() / "cache"), host.invite().project_key);
    QTRY_VERIFY_WITH_TIMEOUT(host.service().status().finished(), 60'000);
  }

  void the_practice_project_learns_and_goes_on_after_a_restart() {
    const ScratchFolder scratch;
    const Path folder = scratch.path() / "Zoë 测试 @ x" / "practice";
    const BlobFolder cache(scratch.path() / "cache");
    Trainer trainer({.threads = 1});
    std::set<PublicKey> keys;
    for (int64_t round = 1; round <= 2; ++round) {
      const PracticeProject practice(folder);
      keys.insert(practice.invite().project_key);
      ProjectClient client(practice.invite(), curl_transport);
      work_once(client, trainer, cache, practice.invite().project_key);
      QTRY_COMPARE_WITH_TIMEOUT(std::ssize(client.status().curve), round + 1, 60'000);
    }
    const ProjectStatus status = ProjectFolder(folder).status();
    QVERIFY(keys.size() == 1 && status.name == "Practice" && !status.about.owner.empty());
    QCOMPARE_LT(status.curve.back().loss, status.curve.front().loss - 0.1);
  }
};

QTEST_GUILESS_MAIN(TestStatus)
#include "test_status.moc"
