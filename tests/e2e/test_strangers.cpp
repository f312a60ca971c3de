// These tests check untrusted volunteers through the real server, its trainers and the owner's commands.
#include <future>
#include <nlohmann/json.hpp>

#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"
#include "tests/support/volunteers/scripted_volunteer.h"

using namespace lullwork;

namespace {

Json json_of(Words arguments) {
  arguments.emplace_back("--json");
  return run_lullwork(arguments).json();
}

Words donating(const TestProject& project) {
  return {"donate",    project.invite().link(),
          "--home",    project.scratch() / "home",
          "--device",  "cpu",
          "--threads", "1",
          "--pace",    "1",
          "--always",  "--json"};
}

int64_t tokens_in_history(const TestProject& project, const std::string& outcome) {
  int64_t tokens = 0;
  for (const Json& entry : json_of({"history", "--home", project.scratch() / "home"}))
    tokens += entry["outcome"] == outcome ? entry["tokens"].get<int64_t>() : 0;
  return tokens;
}

}  // namespace

class TestStrangers : public QObject {
  Q_OBJECT

 private slots:
  void a_cheat_is_turned_away_and_an_honest_history_ends_with_the_servers_books() {
    TestProject project(6, {{"trust.checks", "on"}, {"volunteers", "4"}});
    const Path folder = project.folder().path();
    project.serve();
    const WorkRecord cheat = run_scripted_volunteer(project.invite(), folder, {Cheat::too_large});
    VERIFY_CONTAINS(ProjectClient(project.invite(), curl_transport).credit_report({cheat.key, 0}).reason,
                    "The project redid unit");
    // The cheat was alone, and no round waits for the referee, so any round may contain its work.
    if (project.status().round > 0) json_of({"rollback", folder, "--round", "0"});
    // If one did, the project has diverged and paused.
    json_of({"resume", folder});

    const Json donated = json_of(donating(project));
    const Json status = json_of({"status", folder});
    QVERIFY(status["state"] == "finished" && status["loss"] < status["curve"][0]["loss"]);
    QCOMPARE(donated["earned_tokens"], status["credited_tokens"]);
    QCOMPARE(tokens_in_history(project, "accepted"), status["credited_tokens"].get<int64_t>());
    QCOMPARE(tokens_in_history(project, "pending"), 0);

    const std::string start = cheat.key.hex().substr(0, 8);
    VERIFY_CONTAINS(run_lullwork({"audits", folder, "--volunteer", start}).out, "result is another");
    VERIFY_CONTAINS(run_lullwork({"volunteers", folder}).out, "quarantined");
    const Words remotely = {project.invite().link(), start, "--key", project.folder().key_file()};
    for (const auto& [command, standing] :
         {std::pair("unban", "probation"), std::pair("referee", "trusted"), std::pair("ban", "banned")}) {
      Words arguments = remotely;
      arguments.insert(arguments.begin(), command);
      QCOMPARE(json_of(arguments)[0]["standing"], standing);
    }
    QCOMPARE(json_of({"audits", project.invite().link(), "--key", project.folder().key_file()}).back()["event"],
             "banned");
  }

  void a_referee_replays_in_two_precisions_before_it_convicts_on_direction_data() {
    QTest::addColumn<bool>("by_the_server");
    QTest::newRow("the server is the referee") << true;
    QTest::newRow("the owner's PC is the referee") << false;
  }

  void a_referee_replays_in_two_precisions_before_it_convicts_on_direction() {
    QFETCH(const bool, by_the_server);
    // With so few rows in a step, work on other rows points clearly another way.
    TestProject project(
        1000,
        {{"trust.checks", "on"}, {"recipe.rows_per_step", "2"}, {"trust.replay_seconds", by_the_server ? "600" : "0"}});
    const Path folder = project.folder().path();
    std::optional<Running> referee;
    if (!by_the_server) json_of({"referee", folder, Home(project.scratch() / "home").identity().public_key().hex()});
    project.serve();
    auto cheat = std::async(std::launch::async, run_scripted_volunteer, project.invite(), folder,
                            VolunteerScript{Cheat::wrong_data});
    if (!by_the_server) {
      QVERIFY(QTest::qWaitFor([&] { return project.status().round >= 1; }, 60000));
      referee.emplace(donating(project));
    }
    const Json log = json_of({"audits", folder, "--volunteer", cheat.get().key.hex()});
    const auto failed = std::ranges::find_if(log, [](const Json& entry) { return entry["event"] == "failed"; });
    QVERIFY2(failed != log.end(), to_text(log).c_str());
    const std::string detail = (*failed)["detail"];
    VERIFY_CONTAINS(detail, "two honest replays have a cosine of 0.9");
  }

  void a_working_volunteer_follows_a_rollback() {
    TestProject project(40, {{"trust.checks", "on"}});
    const Path folder = project.folder().path();
    project.serve();
    Running volunteer(donating(project));
    QVERIFY(QTest::qWaitFor([&] { return project.status().round >= 5; }, 60000));
    json_of({"pause", folder});
    QCOMPARE(json_of({"rollback", folder})["kept_rounds"][0], 0);
    QCOMPARE(json_of({"rollback", folder, "--round", "0"})["round"], 0);
    json_of({"resume", folder});
    const Json donated = volunteer.finish().json();
    QCOMPARE(project.status().tokens, 40 * TestProject::round_tokens);
    QCOMPARE_GE(donated["earned_tokens"].get<int64_t>(), 45 * TestProject::round_tokens);
    QCOMPARE(json_of({"export", folder, project.scratch() / "model", "--round", "7"})["round"], 7);
  }

  void a_banned_volunteer_is_told_why_and_its_history_follows() {
    TestProject project(10'000, {{"trust.checks", "on"}, {"trust.probation_units", "1000"}});
    project.serve();
    Running volunteer(donating(project));
    QVERIFY(QTest::qWaitFor([&] { return project.status().round >= 2; }, 60000));
    json_of({"ban", project.folder().path(), json_of({"volunteers", project.folder().path()})[0]["key"]});
    VERIFY_CONTAINS(volunteer.finish().err, "has banned this volunteer");
    QCOMPARE_GE(tokens_in_history(project, "rejected"), 2 * TestProject::round_tokens);
    QCOMPARE(tokens_in_history(project, "pending") + tokens_in_history(project, "accepted"), 0);
  }
};

QTEST_GUILESS_MAIN(TestStrangers)
#include "test_strangers.moc"
