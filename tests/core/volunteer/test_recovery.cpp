// These tests run a volunteer whose files are damaged, or whose project has diverged or fallen silent.
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/owner/admin/administration.h"
#include "core/protocol/messages/work_messages.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/network/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// Flips a bit in the last weight of each blob in that folder of the cache.
void rot(const TestProject& project, const char* folder) {
  const Path cache = Home(project.volunteer().home).cache_of(project.invite().project_key);
  for (const Path& file : std::filesystem::directory_iterator(cache / folder)) {
    if (!std::filesystem::is_regular_file(file)) continue;
    std::string bytes = read_file(file);
    bytes.at(bytes.size() - 2) ^= 0x40;
    write_file(file, bytes);
  }
}

VolunteerOptions watched_by(const TestProject& project, const Tamper& tamper) {
  VolunteerOptions options = project.volunteer();
  options.edges.adapt_transports = [=](const TransportFactory& real) { return tampered(real, tamper); };
  return options;
}

}  // namespace

class TestRecovery : public QObject {
  Q_OBJECT

 private slots:
  void a_damaged_history_is_reported_and_kept_aside_data() {
    QTest::addColumn<bool>("projects_survive");
    QTest::newRow("its last page") << true;
    QTest::newRow("its header") << false;
  }
  void a_damaged_history_is_reported_and_kept_aside() {
    QFETCH(const bool, projects_survive);
    TestProject project(1);
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const Home home(project.volunteer().home);
    const PublicKey identity = home.existing_identity().public_key();
    std::string damaged = read_file(home.history_file());
    damaged.replace(projects_survive ? damaged.size() - 4096 : 0, 4096, 4096, 'x');
    write_file(home.history_file(), damaged);

    const VolunteerView view = Volunteer(project.volunteer()).view();
    QCOMPARE(view.identity, identity);
    QCOMPARE(view.projects.size(), projects_survive ? 1U : 0U);
    QCOMPARE(view.history_problem.ends_with("Join your projects again."), !projects_survive);
    const auto kept = std::ranges::find_if(std::filesystem::directory_iterator(home.folder()), [](const Path& file) {
      return file.filename().string().starts_with("history-damaged-") && file.extension() == ".sqlite";
    });
    QVERIFY(kept != std::filesystem::directory_iterator() && read_file(*kept) == damaged);
    VERIFY_CONTAINS(view.history_problem, kept->path().string());
    QVERIFY(Volunteer(project.volunteer()).view().history_problem.empty());
  }

  void a_result_that_rots_before_it_is_sent_is_computed_again() {
    TestProject project(1);
    project.serve();
    int results = 0;
    const Tamper rot_once = [&](const TransportRequest& request, TransportResponse&) {
      if (request.url.ends_with("/v1/result") && ++results == 1) rot(project, "results");
    };
    QVERIFY(donate(watched_by(project, rot_once), project.invite(), {}));
    const History history(Home(project.volunteer().home).history_file());
    QCOMPARE(history.count(), 1);
    QCOMPARE(history.earned_tokens(), TestProject::round_tokens);
    QCOMPARE(project.status().rejected, 0);
  }

  void work_on_inputs_that_rot_after_their_check_is_never_sent() {
    TestProject project(1);
    project.serve();
    VolunteerOptions options = project.volunteer();
    std::atomic<int> attempts = 0;
    options.log = [&](const std::string& line) {
      if (line.starts_with("Training unit") && ++attempts == 1) rot(project, "inputs");
    };
    QVERIFY(donate(options, project.invite(), {}));
    QCOMPARE(attempts.load(), 2);
    const History history(Home(options.home).history_file());
    QCOMPARE(history.count(), 1);
    QCOMPARE(history.earned_tokens(), TestProject::round_tokens);
  }

  void a_unit_whose_record_has_rotted_does_not_keep_the_volunteer_from_starting() {
    TestProject project(1);
    project.serve();
    std::stop_source stop;
    const Tamper quit_at_result = [&](const TransportRequest& request, TransportResponse&) {
      if (!request.url.ends_with("/v1/result")) return;
      stop.request_stop();
      throw NetworkError("The line dropped.");
    };
    QVERIFY(!donate(watched_by(project, quit_at_result), project.invite(), stop.get_token()));
    History history(Home(project.volunteer().home).history_file());
    HistoryEntry entry = history.entries().at(0);
    entry.result.at(entry.result.find("delta")) ^= 1;
    history.update(entry);
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    QCOMPARE(history.earned_tokens(), TestProject::round_tokens);
  }

  void divergence_is_reported_to_the_project_and_is_no_reason_to_quit() {
    TestProject project(1);
    project.serve();
    // The script plays a trainer whose units diverge for as long as the flag's file is there.
    const Path script = project.scratch() / "trainer";
    const Path flag = project.scratch() / "diverging";
    const TrainerFailed failure{"Not finite, from " + (project.volunteer().home / "cache").string(),
                                TrainerFailed::Cause::diverged};
    write_file(flag, "");
    write_file(script,
               formatted("#!/bin/sh\n[ -e '{}' ] || exec '{}' \"$@\"\necho '{}'\n"
                         "while read -r job; do case $job in *'\"measure\"'*) echo '{}';; "
                         "*'\"kind\"'*) echo '{}';; esac; done\n",
                         flag.string(), sibling_program("lullwork-trainer").string(),
                         encode_event(TrainerReady{"cpu", "fp32"}),
                         encode_event(TrainerDone{.scores = {{"tokens_per_second", 5000}}}), encode_event(failure)));
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    std::vector<std::string> reasons;
    std::string told_the_owner;
    VolunteerOptions options = watched_by(project, [&](const TransportRequest& request, TransportResponse& response) {
      if (request.url.ends_with("/v1/lease") && response.status == 200 && decode_lease_answer(response.body).paused) {
        told_the_owner = project.status().failures.at(0).reason;
        Administration(project.folder().path()).resume();
      }
      if (!request.url.ends_with("/v1/release") || response.status != 200) return;
      const std::string reason = open_release(request.json, project.invite().project_key).message.failure;
      if (reason.empty()) return;
      reasons.push_back(reason);
      // Five failures in a row would stop the work.
      if (reasons.size() == 5) std::filesystem::remove(flag);
    });
    options.edges.adapt_trainer = [&, real = options.edges.adapt_trainer](const TrainerOptions& asked) {
      TrainerOptions adapted = real(asked);
      adapted.program = script;
      return adapted;
    };
    QVERIFY(donate(options, project.invite(), {}));
    QCOMPARE(reasons, std::vector<std::string>(5, "Not finite, from HOME/cache"));
    QCOMPARE(told_the_owner, reasons.front());
  }

  void a_project_that_stays_silent_goes_dormant_and_wakes_when_it_answers() {
    TestProject project(100'000);
    project.serve();
    {
      Volunteer volunteer(project.volunteer());
      volunteer.join(project.invite());
      QTRY_VERIFY_WITH_TIMEOUT(project.status().round > 0, 60'000);
    }
    project.stop_serving();
    const Home home(project.volunteer().home);
    const Path record = home.record_of(project.invite().project_key);
    Json known = Json::parse(read_file(record));
    known["silent_seconds"] = 86'399;
    write_file(record, known.dump());
    {
      const Volunteer volunteer(project.volunteer());
      QTRY_VERIFY_WITH_TIMEOUT(volunteer.view().sentence.find("is dormant") != std::string::npos, 60'000);
    }
    QCOMPARE(Json::parse(read_file(record)).at("silent_seconds"), 86'400);
    project.serve();
    const int64_t round = project.status().round;
    const Volunteer volunteer(project.volunteer());
    QTRY_VERIFY_WITH_TIMEOUT(project.status().round > round + 1, 60'000);
    QCOMPARE(Json::parse(read_file(record)).at("silent_seconds"), 0);
  }
};

QTEST_GUILESS_MAIN(TestRecovery)
#include "test_recovery.moc"
