// These tests check databases and blob folders.
#include "core/storage/blob_folder.h"
#include "core/storage/database.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

Schema notes(size_t version) {
  std::vector<std::string> scripts = {"CREATE TABLE notes (text TEXT)",
                                      "ALTER TABLE notes ADD stars INTEGER DEFAULT 3"};
  scripts.resize(version);
  return {"notebook", 7, scripts};
}

}  // namespace

class TestStorage : public QObject {
  Q_OBJECT

 private slots:
  void a_database_is_durable_migrates_and_refuses_the_future() {
    const ScratchFolder scratch;
    const Path file = scratch.path() / "notes";
    const std::string hostile = "'); DROP TABLE notes; --";
    Database(file, notes(1)).execute("INSERT INTO notes VALUES (?)", {hostile});
    {
      const Database database(file, notes(2));
      QCOMPARE(database.query("PRAGMA journal_mode").at(0).text(0), "wal");
      QCOMPARE(database.query("PRAGMA synchronous").at(0).integer(0), 2);
      const Row row = database.query("SELECT text, stars FROM notes").at(0);
      QCOMPARE(row.text(0), hostile);
      QCOMPARE(row.integer(1), 3);
    }
    VERIFY_FAILS(Database(file, notes(1)), "has format version 2");
    VERIFY_FAILS(Database(file, {"diary", 8, {""}}), "is not a Lullwork diary");
  }

  void a_damaged_database_is_reported_and_left_alone() {
    const ScratchFolder scratch;
    const std::string rubbish(5000, 'x');
    write_file(scratch.path() / "notes", rubbish);
    VERIFY_FAILS(Database(scratch.path() / "notes", notes(1)), "not a database");
    QCOMPARE(read_file(scratch.path() / "notes"), rubbish);
  }

  void an_uncommitted_transaction_leaves_nothing() {
    const ScratchFolder scratch;
    Database database(scratch.path() / "notes", notes(1));
    {
      const Transaction transaction(database);
      database.execute("INSERT INTO notes VALUES ('draft')");
    }
    QVERIFY(database.query("SELECT * FROM notes").empty());
  }

  void hashes_and_keys_are_stored_as_text() {
    const ScratchFolder scratch;
    const Database database(scratch.path() / "notes", notes(1));
    const Hash hash(std::string(64, '1'));
    const PublicKey key(std::string(64, 'b'));
    const Row row = database.query("SELECT ?1, ?2, typeof(?1), typeof(?3)", {hash, key, Hash()}).at(0);
    QVERIFY(row.hash(0) == hash && row.key(1) == key);
    QCOMPARE(row.text(2), "text");
    QCOMPARE(row.text(3), "text");
  }

  void only_a_hash_names_a_blob() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path());
    const BlobRef kept = blobs.add("kept");
    const BlobRef dropped = blobs.add("dropped");
    blobs.keep_only({kept.hash});
    QVERIFY(describe_file(blobs.path_of(kept.hash)) == kept);
    QVERIFY(!blobs.has(dropped.hash));
    VERIFY_FAILS(blobs.path_of(Hash("../project.key")), "not the name of a blob");
  }
};

QTEST_GUILESS_MAIN(TestStorage)
#include "test_storage.moc"
