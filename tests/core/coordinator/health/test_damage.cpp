// These tests run a real server on a disk that flips bits, loses files or is full.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "core/coordinator/owner_jobs.h"
#include "core/coordinator/trust/referee.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/backup.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/core/coordinator/harness.h"
#include "tests/support/programs.h"

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

// Returns what the file held.
std::string flip_a_bit(const Path& file) {
  const std::string before = read_file(file);
  const size_t offset = before.size() - 3;
  write_into_file(file, static_cast<int64_t>(offset), std::string(1, static_cast<char>(before[offset] ^ 0x40)));
  return before;
}

// This runs the server's own trainer and referee once, on the ledger that the test's volunteers use.
struct Server {
  explicit Server(Harness& of) : harness(of) {}

  void run_jobs() { OwnerJobs(shared, setup, {.threads = 1}, 30).run_queued({}); }
  void run_replays() { Referee(shared, setup, {.threads = 1}, 30).replay_waiting({}); }

  Harness& harness;
  std::string log;
  ProjectSetup setup = harness.project.folder().setup([this](const std::string& line) { log += line + "\n"; });
  SharedCoordinator shared{setup};
};

Overrides for_one() { return {{"volunteers", "1"}}; }

Hash weights_after(int64_t rounds, int64_t of_rounds) {
  Harness harness(of_rounds, for_one());
  harness.play(harness.trusted(1), rounds);
  return harness.project.folder().latest_weights();
}

}  // namespace

class TestDamage : public QObject {
  Q_OBJECT

 private slots:
  void damaged_weights_are_rebuilt_before_they_are_aggregated() {
    Harness harness(4, for_one());
    harness.stop_sampled_audits();
    const FakeVolunteers alone = harness.trusted(1);
    harness.play(alone, 2);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    const Hash head = harness.project.folder().latest_weights();
    flip_a_bit(harness.setup.blobs.path_of(head));

    Server server(harness);
    server.run_jobs();
    VERIFY_CONTAINS(server.log, head.hex() + " was rebuilt");
    QCOMPARE(harness.project.folder().latest_weights(), weights_after(3, 4));
  }

  void the_referee_convicts_nobody_on_damaged_weights() {
    Harness harness(4, {{"volunteers", "1"}, {"trust.probation_units", "9"}});
    const FakeVolunteers newcomer(1);
    harness.play(newcomer, 1);
    harness.server_keeps_up = false;
    const Hash start = harness.project.folder().latest_weights();
    harness.play(newcomer, 2);
    // This sets a high bit in a weight's exponent, which makes the replay useless.
    const Path file = harness.setup.blobs.path_of(start);
    write_into_file(file, size_or_zero(file) - 1, "\x60");
    const int64_t passed = harness.count_in_log("passed");

    Server server(harness);
    server.run_replays();
    server.run_jobs();
    server.run_replays();
    QCOMPARE(harness.count_in_log("failed") + harness.count_in_log("unproven"), 0);
    QCOMPARE(harness.count_in_log("passed"), passed + 1);
  }

  void a_round_that_loses_a_result_begins_again() {
    Harness harness(3, for_one());
    harness.stop_sampled_audits();
    const FakeVolunteers alone = harness.trusted(1);
    harness.play(alone, 1);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    flip_a_bit(harness.setup.blobs.path_of(sha256(harness.honest_delta)));

    Server server(harness);
    server.run_jobs();
    VERIFY_CONTAINS(server.log, "The open round begins again");
    harness.play(alone);
    QCOMPARE(harness.project.folder().latest_weights(), weights_after(3, 3));
    QCOMPARE(harness.status().credited_tokens, 4 * TestProject::round_tokens);
  }

  void a_rollback_replaces_the_optimisers_damaged_state() {
    Harness harness(4, for_one());
    harness.stop_sampled_audits();
    const FakeVolunteers alone = harness.trusted(1);
    harness.play(alone, 2);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    const AggregateJob aggregation =
        std::get<AggregateJob>(harness.coordinator->next_job().value_or(QueuedJob()).work.job);
    flip_a_bit(harness.setup.blobs.path_of(aggregation.momentum_blob.value_or(Hash())));

    Server(harness).run_jobs();
    VERIFY_CONTAINS(harness.status().problem, "(the optimiser's state)");
    QVERIFY(harness.status().round == 2 && harness.ask(alone[0]).paused);
    harness.owner.roll_back(1);
    Server(harness).run_jobs();
    harness.play(alone);
    QCOMPARE(harness.project.folder().latest_weights(), weights_after(4, 4));
  }

  void a_lost_shard_pauses_the_project_until_it_is_put_back_data() {
    QTest::addColumn<QString>("damage");
    for (const char* const damage : {"held-out", "flipped", "cut short", "missing", "flipped once served"})
      QTest::newRow(damage) << damage;
  }
  void a_lost_shard_pauses_the_project_until_it_is_put_back() {
    QFETCH(const QString, damage);
    TestProject project(2);
    const ProjectFolder folder = project.folder();
    const Hash hash = (damage == "held-out" ? folder.data().held_out : folder.data().training).front().shard;
    const Path file = ProjectFolder::blobs_in(folder.path()).path_of(hash);
    if (damage == "flipped once served") {
      const SigningKey other = SigningKey::generate();
      Coordinator coordinator(folder.setup(log_nowhere));
      QVERIFY(coordinator.lease({other.public_key(), {"cpu", 1000}}, 0).answer.unit);
      coordinator.leases().release({other.public_key(), {"cpu"}}, 0);
    }
    const std::string original = flip_a_bit(file);
    if (damage == "cut short") fs::resize_file(file, 100);
    if (damage == "missing") fs::remove(file);
    project.serve();
    Running volunteer(
        {"donate", project.invite().link(), "--home", project.scratch() / "home", "--device", "cpu", "--always"});

    QTRY_VERIFY_WITH_TIMEOUT(!project.status().problem.empty(), 60'000);
    QVERIFY(damage != "held-out" || project.status().curve.empty());
    const Json status = run_lullwork({"status", folder.path(), "--json"}).json();
    QCOMPARE(status.at("state"), "paused");
    VERIFY_CONTAINS(status.at("problem").get<std::string>(), "blobs/" + hash.hex() + " (a shard of the");
    const auto health = [&] {
      return Running("/usr/bin/env", {"curl", "-sk", "-w", "%{http_code}", project.invite().origin + "/healthz"})
          .finish()
          .out;
    };
    QTRY_VERIFY(health().ends_with("503"));
    VERIFY_CONTAINS(health(), hash.hex());

    write_file(file, original);
    QCOMPARE(volunteer.finish().status, 0);
    QVERIFY(project.status().finished() && project.status().problem.empty());
    QCOMPARE(health(), "ok\n200");
  }

  void a_backup_is_whole_or_is_not_made() {
    Harness harness(6, for_one());
    harness.play(harness.trusted(1));
    const ProjectFolder folder = harness.project.folder();
    const BlobFolder& blobs = harness.setup.blobs;
    const Path backup = harness.project.scratch() / "backup";
    const Hash head = folder.latest_weights();
    fs::remove(blobs.path_of(head));
    QCOMPARE(sha256(folder.kept_round(LastRound{}).snapshot), head);
    back_up_project(folder.path(), backup);
    restore_project(backup, harness.project.scratch() / "copy");
    QVERIFY(ProjectFolder::blobs_in(harness.project.scratch() / "copy").is_intact(head));
    fs::remove(backup);

    fs::remove(blobs.path_of(Ledger(folder.ledger_file()).lines().updates("main").front().update.hash));
    VERIFY_FAILS(back_up_project(folder.path(), backup), "has given it up");
    back_up_project(folder.path(), backup);
    QVERIFY(harness.status().finished());
    fs::remove(backup);

    const Hash shard = folder.data().training.back().shard;
    fs::remove(blobs.path_of(shard));
    for (int attempt = 0; attempt < 2; ++attempt) VERIFY_FAILS(back_up_project(folder.path(), backup), shard.hex());
    QVERIFY(!fs::exists(backup));
  }

  void a_backup_during_the_trial_of_an_update_needs_all_that_the_update_made() {
    Harness harness(3, for_one());
    harness.stop_sampled_audits();
    const FakeVolunteers alone = harness.trusted(1);
    harness.deliver(alone[0], harness.must_lease(alone[0]));
    const QueuedJob aggregation = harness.coordinator->next_job().value_or(QueuedJob());
    const OwnerJobDone done = harness.run(aggregation.work);
    harness.coordinator->finish_job(aggregation.id, done, harness.now);
    fs::remove(harness.setup.blobs.path_of(done.blobs.at("momentum")));
    VERIFY_FAILS(back_up_project(harness.project.folder().path(), harness.project.scratch() / "backup"),
                 done.blobs.at("momentum").hex());
    harness.play(alone);
  }

  void one_stalled_replay_does_not_end_the_refereeing() {
    Harness harness(4, {{"volunteers", "1"}, {"trust.probation_units", "9"}, {"trust.replay_seconds", "2"}});
    harness.server_keeps_up = false;
    harness.play(FakeVolunteers(1), 3);
    // This trainer takes six seconds over the first job that it is ever given.
    const Path program = harness.project.scratch() / "stalling-trainer";
    write_file(program, formatted(R"(#!/bin/sh
{{ read -r job; [ -e "$0.stalled" ] || sleep 6; touch "$0.stalled"; printf '%s\n' "$job"; cat; }} | "{}" "$@"
)",
                                  sibling_program("lullwork-trainer").string()));
    fs::permissions(program, fs::perms::owner_all);

    Server server(harness);
    Referee(server.shared, server.setup, {.threads = 1, .program = program}, 30).replay_waiting({});
    QCOMPARE(harness.count_in_log("unproven"), 1);
    QCOMPARE(harness.count_in_log("passed"), 2);
  }

  void a_full_disk_is_named_and_the_project_can_still_be_read() {
    if (Running("/usr/bin/env", {"unshare", "--map-root-user", "--mount", "true"}).finish().status != 0)
      QSKIP("This system lets no test mount a small disk of its own.");
    Harness harness(3, for_one());
    harness.play(harness.trusted(1), 2);
    harness.coordinator.reset();
    const Path scratch = harness.project.scratch();
    make_folder(scratch / "disk");
    constexpr const char* script = R"(
      cd "$1" && mount -t tmpfs -o size=4m tmpfs disk && cp -r project disk/ || exit
      cat /dev/zero >disk/filler 2>/dev/null
      "$2" status disk/project --json >status.json && "$2" export disk/project model && "$2" backup disk/project backup || exit
      timeout 20 "$2" serve disk/project --listen 127.0.0.1:0)";
    const Finished serve = Running("/usr/bin/env", {"unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                                                    scratch, sibling_program("lullwork")})
                               .finish();
    VERIFY_CONTAINS(serve.err, "is full. Free some space");
    QCOMPARE(parse_json_object(read_file(scratch / "status.json"), "status").at("round"), 2);
    QVERIFY(fs::exists(scratch / "model/model.safetensors"));
    restore_project(scratch / "backup", scratch / "copy");
    const ProjectFolder copy(scratch / "copy");
    QCOMPARE(copy.latest_weights(), harness.project.folder().latest_weights());
    QCOMPARE(ledger_database(copy.ledger_file()).query("PRAGMA journal_mode").at(0).text(0), "wal");
  }
};

QTEST_GUILESS_MAIN(TestDamage)
#include "test_damage.moc"
