// These tests check a project's disk quota, a full disk, and a ledger or a folder that cannot be used.
#include "core/crypto/sha256.h"
#include "core/storage/stored_job.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// This is a coordinator with a real trainer and a disk whose free space the test sets. The test plays one volunteer.
struct DiskFixture {
  explicit DiskFixture(const Overrides& overrides = {}) : project(1000, overrides) {
    setup.disk.free_bytes = [this] { return free_bytes; };
    // Only blobs count, since the ledger's own growth would hide that of so small a model.
    setup.disk.used_bytes = [this] { return blob_bytes(); };
    setup.disk.round_bytes = 4 * snapshot_bytes();
  }

  void start() {
    coordinator.reset();
    coordinator = std::make_unique<Coordinator>(setup);
    now = 0;
    tick();
  }
  void tick() { coordinator->tick(now += 5); }
  LeaseAnswer ask() const { return coordinator->lease({volunteer.public_key(), {"cpu", 1000}}, now).answer; }
  void run_jobs() {
    while (const std::optional<QueuedJob> job = coordinator->next_job()) {
      const StoredOutput output = run_on_blobs(trainer, job->work.job, setup.blobs, {});
      OwnerJobDone done{.tag = job->work.tag, .scores = output.scores};
      for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
      peak_bytes = std::max(peak_bytes, blob_bytes());
      coordinator->finish_job(job->id, done, now);
    }
  }
  // Returns the delta that the volunteer sent.
  BlobRef play_round() {
    const Unit unit = open_unit(ask().unit.value_or(""), setup.key.public_key());
    const std::string delta = flat_delta(unit.job, 1e-5F * static_cast<float>(unit.id));
    const Result result{unit.id, {{"delta", setup.blobs.add(delta)}}, {{"loss", 1}}};
    coordinator->leases().accept({volunteer.public_key(), result}, sign(volunteer, setup.key.public_key(), result), now,
                                 fingerprint_of(CodedDelta(delta), coordinator->secret()));
    // A lone newcomer's audit first waits a while for a second volunteer to repeat the unit.
    for (int ticks = 0; ticks < 20 && coordinator->status().round < unit.round; ++ticks) {
      run_jobs();
      tick();
    }
    return result.blobs.at("delta");
  }

  int64_t snapshot_bytes() const { return size_or_zero(setup.blobs.path_of(project.folder().data().first_weights)); }
  int64_t blob_bytes() const {
    int64_t bytes = 0;
    for (const Path& file : std::filesystem::directory_iterator(setup.blobs.incoming_folder().parent_path()))
      bytes += size_or_zero(file);
    return bytes;
  }

  TestProject project;
  std::string log;
  ProjectSetup setup = project.folder().setup([this](const std::string& line) { log += line; });
  int64_t free_bytes = INT64_MAX;
  int64_t peak_bytes = 0;
  SigningKey volunteer = SigningKey::generate();
  Trainer trainer{{.threads = 1}};
  std::unique_ptr<Coordinator> coordinator;
  double now = 0;
};

}  // namespace

class TestDisk : public QObject {
  Q_OBJECT

 private slots:
  void a_long_run_stays_under_its_quota_and_keeps_what_volunteers_need() {
    DiskFixture fixture;
    const int64_t quota = fixture.setup.disk.quota_bytes = fixture.blob_bytes() + (12 * fixture.snapshot_bytes());
    fixture.start();
    for (int round = 0; round < 150; ++round) QVERIFY(!fixture.setup.blobs.has(fixture.play_round().hash));
    QVERIFY2(fixture.peak_bytes <= quota, formatted("{} of {}", fixture.peak_bytes, quota).c_str());
    const WeightLine line = open_manifest(fixture.ask().manifest, fixture.setup.key.public_key()).lines.at(0);
    QVERIFY(line.chain.size() >= 4);
    for (const ChainLink& link : line.chain) QVERIFY(fixture.setup.blobs.has(link.update.hash));
    QCOMPARE(sha256(fixture.project.folder().kept_round(150).snapshot), line.head.hash);
    VERIFY_FAILS(fixture.project.folder().kept_round(5), "deleted to keep to server.disk_gb");
  }

  void a_quota_that_is_too_small_pauses_the_project_until_it_is_raised() {
    DiskFixture fixture;
    fixture.setup.disk.quota_bytes = fixture.blob_bytes();
    fixture.start();
    QVERIFY(fixture.ask().paused);
    VERIFY_CONTAINS(fixture.log, "more than server.disk_gb allows");
    fixture.setup.disk.quota_bytes *= 100;
    fixture.start();
    QVERIFY(fixture.ask().unit);
  }

  void an_open_audit_pins_its_blobs() {
    DiskFixture fixture({{"trust.checks", "on"}});
    fixture.start();
    fixture.play_round();
    const Hash weights = fixture.project.folder().latest_weights();
    const BlobRef delta = fixture.play_round();
    for (int round = 0; round < 4; ++round) fixture.play_round();
    QVERIFY(fixture.setup.blobs.has(weights) && fixture.setup.blobs.has(delta.hash));
    while (const std::optional<Lease> lease = fixture.coordinator->next_replay(fixture.now))
      fixture.coordinator->decline_replay(lease->task, "It cannot run.", fixture.now);
    fixture.play_round();
    QVERIFY(!fixture.setup.blobs.has(weights) && !fixture.setup.blobs.has(delta.hash));
  }

  void a_full_disk_pauses_the_project_until_there_is_room() {
    DiskFixture fixture;
    fixture.start();
    fixture.free_bytes = 1000;
    fixture.tick();
    QVERIFY(fixture.ask().paused);
    VERIFY_CONTAINS(fixture.ask().reason, "room on its disk");
    VERIFY_CONTAINS(fixture.log, "paused until its disk has");
    fixture.free_bytes = INT64_MAX;
    fixture.tick();
    fixture.play_round();
    QCOMPARE(fixture.project.status().round, 1);
  }

  void a_damaged_ledger_and_a_second_server_are_refused() {
    TestProject project(2);
    const Words serve = {"serve", project.folder().path(), "--listen", "127.0.0.1:0"};
    project.serve();
    VERIFY_CONTAINS(run_lullwork(serve).err, "Another Lullwork process is using");
    project.stop_serving();
    const Path ledger = project.folder().ledger_file();
    const std::string damaged = read_file(ledger).replace(4096, 8192, 8192, 'x');
    write_file(ledger, damaged);
    VERIFY_CONTAINS(run_lullwork(serve).err, "Restore the project from a backup");
    QVERIFY(read_file(ledger) == damaged);
  }
};

QTEST_GUILESS_MAIN(TestDisk)
#include "test_disk.moc"
