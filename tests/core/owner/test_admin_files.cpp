// These tests check the files that administration reads and writes, without a project.
#include "core/crypto/sha256.h"
#include "core/owner/admin/backup_file.h"
#include "core/owner/admin/pinned_blobs.h"
#include "core/owner/admin/volunteers_csv.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestAdminFiles : public QObject {
  Q_OBJECT

 private slots:
  void a_pinned_blob_outlives_its_deletion() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path());
    const Hash early = blobs.add("early").hash;
    {
      const PinnedBlobs pinned(blobs);
      pinned.pin_all();
      pinned.pin(early);
      const Hash late = blobs.add("late").hash;
      blobs.remove(early);
      QCOMPARE(read_file(pinned.file_of(early)), "early");
      QCOMPARE(pinned.file_of(late), blobs.path_of(late));
      QVERIFY(pinned.stored_hashes() == std::set{late});
    }
    QVERIFY(std::filesystem::is_empty(blobs.incoming_folder()));
  }

  void a_missing_blob_is_not_pinned() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path());
    const PinnedBlobs pinned(blobs);
    const Hash missing = sha256("missing");
    pinned.pin(missing);
    QCOMPARE(pinned.file_of(missing), blobs.path_of(missing));
  }

  void a_backup_gives_back_its_files_with_their_hashes() {
    const ScratchFolder scratch;
    const Path file = scratch.path() / "backup";
    BackupWriter writer(file);
    writer.add("notes/a.txt", "text");
    writer.add("empty", "");
    writer.finish();
    const BackupReader reader(file);
    QCOMPARE(std::ssize(reader.files()), 2);
    const BackedUpFile& first = reader.files().front();
    QVERIFY(first.name == "notes/a.txt" && first.bytes == "text" && first.hash == sha256("text"));
    VERIFY_FAILS(reader.verify({first.name, first.hash, "other"}), "notes/a.txt is damaged");
  }

  void a_list_of_volunteers_replaces_only_an_earlier_list() {
    const ScratchFolder scratch;
    const Path file = scratch.path() / "volunteers.csv";
    write_volunteers_csv({}, file);
    write_volunteers_csv({{.key = PublicKey("ab"), .name = "Ann", .units = 2, .standing = Standing::trusted}}, file);
    VERIFY_CONTAINS(read_file(file), ",2,0,0,,trusted,false\r\n");
    write_file(file, "Something else");
    VERIFY_FAILS(write_volunteers_csv({}, file), "not an earlier list");
  }
};

QTEST_GUILESS_MAIN(TestAdminFiles)
#include "test_admin_files.moc"
