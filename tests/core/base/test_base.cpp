// These tests check text, JSON, folders and child processes.
#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/process/child_process.h"
#include "core/base/random.h"
#include "core/base/text/text.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestBase : public QObject {
  Q_OBJECT

 private slots:
  void a_strangers_text_cannot_steer_a_terminal() {
    QCOMPARE(printable("Zoë 测试 🎮\n"), "Zoë 测试 🎮\n");
    QCOMPARE(printable("a\x1b[2Jb\xC2\x9B\xFF\xED\xA0\x80"), "a�[2Jb�����");
  }

  void numbers_get_commas() {
    QCOMPARE(with_commas(999), "999");
    QCOMPARE(with_commas(2048000), "2,048,000");
    QCOMPARE(with_commas(-100000), "-100,000");
  }

  void the_generator_is_splitmix64() { QCOMPARE(Random(0).next(), 0xE220A8397B1DCDAFULL); }

  void json_faults_are_named() {
    VERIFY_FAILS(parse_json_object(std::string(100'000, '['), "note"), "nested");
    VERIFY_FAILS(parse_json_object(R"({"a": 1e999})", "note"), "not finite");
    VERIFY_FAILS(parse_json_object("[]", "note"), "must be a JSON object");
    const Json json = parse_json_object(
        R"({"big": 18446744073709551615, "half": 1.5, "text": "\")" + std::string(99, '[') + "\"}", "note");
    VERIFY_FAILS(integer_field(json, "big", -5, 5), "\"big\" must be a whole number");
    VERIFY_FAILS(integer_field(json, "half"), "\"half\" must be a whole number");
    VERIFY_FAILS(hex_field(json, "text"), "hexadecimal");
    VERIFY_FAILS(text_field(json, "absent"), "\"absent\" is missing");
  }

  void a_staged_folder_appears_whole_or_not_at_all() {
    const ScratchFolder scratch;
    const Path target = scratch.path() / "deep" / "new";
    write_file(StagedFolder(target).path() / "half", "x");
    QVERIFY(std::filesystem::is_empty(scratch.path()));

    StagedFolder staged(target);
    write_file(staged.path() / "whole", "y");
    staged.commit();
    QCOMPARE(read_file(target / "whole"), "y");
    VERIFY_FAILS(StagedFolder{target}, "already exists");
    VERIFY_FAILS(StagedFolder{target / "whole" / "inside"}, "is not a folder");
  }

  void a_folder_has_one_user_at_a_time() {
    const ScratchFolder scratch;
    {
      const FolderLock first(scratch.path());
      VERIFY_FAILS(FolderLock{scratch.path()}, "Another Lullwork process");
    }
    VERIFY_FAILS(FolderLock{scratch.path()}, "(no error)");
  }

  void a_child_is_spoken_to_in_lines() {
    ChildProcess child(
        {"/bin/sh", {"-c", R"(read word; printf '%s %s\nlast' "$word" "$EXTRA"; exit 3)"}, {{"EXTRA", "there"}}});
    QVERIFY(!child.read_line(0.05));
    QVERIFY(child.write_line("hello"));
    QCOMPARE(child.read_line(10).value_or(""), "hello there");
    QCOMPARE(child.read_line(10).value_or(""), "last");
    QCOMPARE(child.wait(10).value_or(-1), 3);
    QVERIFY(!child.write_line("anybody?"));
    VERIFY_FAILS(ChildProcess({"/no/such/program"}), "Cannot start /no/such/program");
  }
};

QTEST_GUILESS_MAIN(TestBase)
#include "test_base.moc"
