// These tests check hashes and signatures against published vectors, and check the key file.
#include <map>
#include <sstream>

#include "core/base/binary.h"
#include "core/crypto/ed25519.h"
#include "core/crypto/sha256.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestCrypto : public QObject {
  Q_OBJECT

 private slots:
  void sha256_matches_the_standards_examples() {
    QCOMPARE(sha256("abc").hex(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    const ScratchFolder scratch;
    write_file(scratch.path() / "million", std::string(1'000'000, 'a'));
    QCOMPARE(sha256_of_file(scratch.path() / "million").hex(),
             "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
  }

  void bernsteins_1024_ed25519_vectors_pass() {
    const Path file = shared_data("ed25519-vectors.txt");
    REQUIRE_SHARED_DATA(file);
    std::istringstream lines(read_file(file));
    std::map<std::string, std::string> record;
    int checked = 0;
    for (std::string line; checked < 1024 && std::getline(lines, line);) {
      std::string label;
      std::string value;
      std::istringstream(line) >> label >> value;
      record[label] = value;
      if (label != "SIG:") continue;
      const SigningKey key(from_hex(record["SK:"]));
      const std::string message = from_hex(record["MSG:"]);
      QCOMPARE(key.public_key().hex(), record["PK:"]);
      QCOMPARE(key.sign(message), value);
      QVERIFY(signature_is_valid(key.public_key(), message, value));
      QVERIFY(!signature_is_valid(key.public_key(), message + "x", value));
      ++checked;
    }
    QCOMPARE(checked, 1024);
  }

  void a_key_file_is_private_and_checked() {
    const ScratchFolder scratch;
    const Path file = scratch.path() / "key";
    const SigningKey key = SigningKey::generate();
    key.save(file);
    using std::filesystem::perms;
    QVERIFY(std::filesystem::status(file).permissions() == (perms::owner_read | perms::owner_write));
    QCOMPARE(SigningKey::load(file).public_key(), key.public_key());

    std::string text = read_file(file);
    write_file(file, text.replace(text.find(key.public_key().hex()), 64, std::string(64, '0')));
    VERIFY_FAILS(SigningKey::load(file), "do not match");
    write_file(file, R"({"version": 2})");
    VERIFY_FAILS(SigningKey::load(file), "key file has format version 2");
  }
};

QTEST_GUILESS_MAIN(TestCrypto)
#include "test_crypto.moc"
