// Tests the command `lullwork check`.
#include <nlohmann/json.hpp>

#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

class TestCorpusCheckCommand : public QObject {
  Q_OBJECT

 private slots:
  void check_reports_by_reason_file_and_line() {
    const CorpusFixture fixture;
    const Path file = untidy_source(fixture, 10).data[0];
    const Json report = run_lullwork({"check", file, "--context", "256", "--json"}).json();
    QCOMPARE(integer_field(report, "kept"), 11);
    QCOMPARE(integer_field(report, "dropped"), 5);
    QCOMPARE(integer_field(run_lullwork({"check", file, "--json"}).json(), "kept"), 12);
    QCOMPARE(integer_field(run_lullwork({"check", file, "--model", "nano", "--json"}).json(), "too_long"), 1);
    const std::string text = run_lullwork({"check", file, "--context", "256"}).out;
    VERIFY_CONTAINS(text, "an exact duplicate: 3\n    " + file.string() + ", lines 14 (the same as line 4), 15, 16\n");
    VERIFY_CONTAINS(text, "the prompt fills the whole context: 1\n    " + file.string() + ", line 2 (");
    QVERIFY(text.find("Why?") < text.rfind("«") && text.rfind("«") < text.find("Because."));
    const Finished nothing =
        run_lullwork({"check", fixture.file("long.jsonl", chat_line("Why?", "So.")), "--context", "2"});
    QCOMPARE(nothing.status, 1);
    VERIFY_CONTAINS(nothing.out, "the prompt fills the whole context");
    QCOMPARE(run_lullwork({"check", file, "--chat-template", "chatml"}).status, 2);
  }

  void a_dump_has_one_line_for_each_record() {
    const CorpusFixture fixture;
    const std::string book = "\"Zoë\" \\ " + made_up_text(2'500'000);
    const Finished long_text = run_lullwork({"check", fixture.file("book.txt", book), "--dump"});
    QVERIFY(long_text.out == text_line(book));
    const std::string lines = chat_line("Why \"so\"?", "Because.") + text_line("A text.");
    QCOMPARE(run_lullwork({"check", fixture.file("data.jsonl", lines + lines), "--dump"}).out, lines);
  }
};

QTEST_GUILESS_MAIN(TestCorpusCheckCommand)
#include "test_corpus_check_command.moc"
