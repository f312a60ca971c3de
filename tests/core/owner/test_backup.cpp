// These tests back up real projects while they train, and follow their volunteers after a restore.
#include <future>
#include <nlohmann/json.hpp>

#include "core/methods/chain/state.h"
#include "core/owner/admin/administration.h"
#include "core/owner/admin/backup.h"
#include "core/owner/admin/backup_file.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;
namespace fs = std::filesystem;

#define EVENTUALLY(condition) QVERIFY(QTest::qWaitFor([&] { return (condition); }, 60'000))

namespace {

std::set<std::string> names_in(const Path& folder) {
  std::set<std::string> names;
  for (const Path& path : fs::directory_iterator(folder)) names.insert(path.filename().string());
  return names;
}

bool is_private(const Path& file) {
  return (fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
}

// Counts the missing blobs among those that the ledger and the method's state refer to.
int missing_blobs(const Path& folder) {
  const Ledger ledger(ProjectFolder(folder).ledger_file());
  ChainState chain = decode_chain(ledger.project().read().method_state).chain;
  std::vector<Hash> hashes;
  chain.kept.push_back(chain.head);
  for (const RestorePoint& point : chain.kept) {
    for (const auto& [name, hash] : point.blobs) hashes.push_back(hash);
  }
  for (const auto& [unit, result] : chain.results) hashes.push_back(result.blob);
  for (const ChainLink& link : ledger.lines().updates("main")) hashes.push_back(link.update.hash);
  const BlobFolder blobs = ProjectFolder::blobs_in(folder);
  return static_cast<int>(std::ranges::count_if(hashes, [&](const Hash& hash) { return !blobs.has(hash); }));
}

// Restores the backup in place of the project, serves it at the same address, and returns its epoch.
int64_t replace_with_backup(TestProject& project, const Path& backup) {
  const Path folder = project.folder().path();
  project.stop_serving();
  fs::remove_all(folder);
  const int64_t epoch = restore_project(backup, folder).epoch;
  project.serve();
  return epoch;
}

}  // namespace

class TestBackup : public QObject {
  Q_OBJECT

 private slots:
  void it_holds_every_file_but_leftovers_and_is_private() {
    const TestProject project(1);
    const Path folder = project.folder().path();
    for (const char* name : {"notes/été.txt", "blobs/uploads/1-x.delta", "blobs/incoming/half"}) {
      make_folder((folder / name).parent_path());
      write_file(folder / name, name);
    }
    write_file(folder / "empty", "");
    const Path backups = project.scratch() / "shelf";
    const Path copy = project.scratch() / "copy";
    const Path file = run_lullwork({"backup", folder.string(), backups.string() + "/", "--json"}).json()["file"];
    QVERIFY(is_private(file) && names_in(backups) == std::set{file.filename().string()});
    QCOMPARE(names_in(folder / "blobs/incoming"), std::set<std::string>{"half"});

    QCOMPARE(run_lullwork({"restore", backups.string(), copy.string()}).status, 0);
    QCOMPARE(names_in(copy), names_in(folder));
    QCOMPARE(read_file(copy / "notes/été.txt"), "notes/été.txt");
    QVERIFY(!fs::exists(copy / "blobs/uploads") && !fs::exists(copy / "blobs/incoming/half"));
    QVERIFY(is_private(copy / "project.key") && ProjectFolder(copy).status().state == ProjectState::not_started);

    back_up_project(folder, backups);
    VERIFY_FAILS(restore_project(backups, project.scratch() / "other"), "holds 2 backups");
  }

  void nothing_is_overwritten_or_left_half_made() {
    const TestProject project(1);
    const Path folder = project.folder().path();
    const Path file = back_up_project(folder, project.scratch() / "backup").file;
    const std::set<std::string> before = names_in(project.scratch());
    VERIFY_FAILS(back_up_project(folder, file), "already exists");
    VERIFY_FAILS(back_up_project(folder, folder / "backup"), "inside the project");
    VERIFY_FAILS(restore_project(file, folder), "already exists");
    const BackupProgress give_up = [](double done) {
      if (done > 0.5) throw Error("The disk is full.");
    };
    VERIFY_FAILS(back_up_project(folder, project.scratch() / "second", give_up), "full");
    VERIFY_FAILS(restore_project(file, project.scratch() / "copy", give_up), "full");
    write_file(ProjectFolder::blobs_in(folder).path_of(project.folder().latest_weights()), "rot");
    VERIFY_FAILS(back_up_project(folder, project.scratch() / "second"), "is missing or damaged");
    QCOMPARE(names_in(project.scratch()), before);
  }

  void a_damaged_or_newer_backup_is_refused_by_name() {
    const TestProject project(1);
    const std::string intact = read_file(back_up_project(project.folder().path(), project.scratch() / "sound").file);
    const Path file = project.scratch() / "bad";
    const auto refusal_of = [&](const std::string& bytes) {
      write_file(file, bytes);
      return error_of([&] { restore_project(file, project.scratch() / "copy"); });
    };
    const auto flipped = [&](size_t i) {
      return std::string(intact).replace(i, 1, 1, static_cast<char>(intact[i] ^ 2));
    };
    for (size_t i = 0; i < intact.size(); i += i < 100 || i + 70 > intact.size() ? 1 : intact.size() / 20) {
      VERIFY_CONTAINS(refusal_of(flipped(i)), "Cannot restore " + file.string());
      VERIFY_CONTAINS(refusal_of(intact.substr(0, i)), "Cannot restore " + file.string());
    }
    VERIFY_CONTAINS(refusal_of(flipped(4)), "format version 3");
    VERIFY_CONTAINS(refusal_of(flipped(intact.find("\"secret\""))), "project.key is damaged");
    VERIFY_CONTAINS(refusal_of(flipped(intact.size() - 1)), "list of files is damaged");

    BackupWriter writer(file);
    writer.add("../outside", "text");
    writer.finish();
    VERIFY_FAILS(restore_project(file, project.scratch() / "copy"), "outside the project");
    QCOMPARE(names_in(project.scratch()), (std::set<std::string>{"bad", "project", "sound", "text.txt"}));
  }

  void it_is_consistent_while_snapshots_are_retired() {
    TestProject project(100'000);
    project.serve();
    const std::jthread volunteer(
        [&](const std::stop_token& stop) { donate(project.volunteer(), project.invite(), stop); });
    for (int i = 0; i < 4; ++i) {
      const int64_t round = project.status().round;
      // The backup waits for four rounds after its first file, so that every blob that its ledger names has been
      // retired.
      const BackupProgress wait_for_later_rounds = [&](double) { EVENTUALLY(project.status().round >= round + 4); };
      const Path copy = project.scratch() / formatted("copy{}", i);
      restore_project(
          back_up_project(project.folder().path(), project.scratch() / "shelf/", wait_for_later_rounds).file, copy);
      QCOMPARE(missing_blobs(copy), 0);
      QCOMPARE_GE(ProjectFolder(copy).status().round, round);
    }
  }

  void each_restore_has_a_higher_epoch_and_new_units() {
    TestProject project(2);
    project.serve();
    const SigningKey who = SigningKey::generate();
    ProjectClient client(project.invite(), curl_transport);
    const auto lease = [&] { return client.lease(who, {"cpu", 1000}).unit.value_or(Unit{}); };
    ProjectClient(project.invite(), curl_transport).lease(who, {"gone", 1000});
    const Path backup = back_up_project(project.folder().path(), project.scratch() / "backup").file;
    client.release(who, {"gone"});
    Unit last = lease();
    for (int i = 0; i < 3; ++i) {
      const int64_t epoch = replace_with_backup(project, backup);
      // The unit that was leased at the time of the backup does not hold the round up.
      const Unit unit = lease();
      QVERIFY(unit.epoch == epoch && epoch > last.epoch && unit.id > last.id);
      last = lease();
    }
  }

  void a_volunteer_that_the_backup_does_not_know_shows_its_invite_again() {
    TestProject project(100'000);
    project.serve();
    const Path folder = project.folder().path();
    const Invite invite = Administration(folder).create_invite({.uses = 1}, project.invite().origin).invite;
    const Path backup = back_up_project(folder, project.scratch() / "backup").file;
    Volunteer volunteer(project.volunteer());
    volunteer.join(invite);
    EVENTUALLY(project.status().accepted > 0);
    replace_with_backup(project, backup);
    EVENTUALLY(project.status().accepted > 0);
    QCOMPARE(Administration(folder).invites().at(0).uses, 1);
  }

  void volunteers_who_knew_the_later_state_follow_a_restored_project_to_its_end() {
    TestProject project(3, {{"volunteers", "2"}});
    project.serve();
    const Path folder = project.folder().path();
    const Invite invite = Administration(folder).create_invite({.uses = 2}, project.invite().origin).invite;
    QVERIFY(donate(project.volunteer("early"), invite, {}));
    Administration(folder).extend(4 * TestProject::round_tokens);
    const Path backup = back_up_project(folder, project.scratch() / "backup").file;

    // The original project goes on with both volunteers. The restored project will not know the second.
    Administration(folder).extend(100'000 * TestProject::round_tokens);
    const auto start = [&](const char* home) {
      return std::async(std::launch::async, [&, home] { return donate(project.volunteer(home), invite, {}); });
    };
    std::array volunteers = {start("early"), start("late")};
    const bool both_worked =
        QTest::qWaitFor([&] { return project.status().round > 8 && project.status().volunteers == 2; }, 60'000);
    const ProjectStatus original = project.status();
    replace_with_backup(project, backup);
    for (std::future<bool>& finished : volunteers) QVERIFY(finished.get());
    QVERIFY(both_worked);

    QVERIFY(original.round > 8 && original.volunteers == 2);
    QVERIFY(project.status().finished());
    QCOMPARE(project.status().tokens, 7 * TestProject::round_tokens);
    std::set<int64_t> units;
    for (const char* home : {"early", "late"}) {
      for (const HistoryEntry& entry : History(Home(project.volunteer(home).home).history_file()).entries())
        QVERIFY(units.insert(entry.unit).second);
    }
  }
};

QTEST_GUILESS_MAIN(TestBackup)
#include "test_backup.moc"
