// Tests that a file's format is detected from its content, and that unusable files are refused with the cause.
#include "core/tokenizer/characters.h"
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace std::string_literals;

class TestFormatDetection : public QObject {
  Q_OBJECT

 private slots:
  void what_is_ambiguous_names_its_cause();
  void content_decides_and_not_the_name();
  void prose_and_code_stay_text();
  void other_files_are_refused_by_name();
  void the_public_chat_files_read_whole();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

void TestFormatDetection::what_is_ambiguous_names_its_cause() {
  const std::string table = "kind,remark\nimage,a\ntext,b\nimage,c\n";
  VERIFY_FAILS(read_as(table), R"(columns "kind", "remark", and it is unclear which to train on. A record needs)");
  QCOMPARE(read_as(table, "a.csv", false), "0: no known columns");
  VERIFY_FAILS(read_as("text,Text\na,b\n"), R"(The columns "text" and "Text" mean the same)");
  VERIFY_FAILS(read_as(R"({"text": "a", "TEXT": "b"})"), R"(ambiguous keys ("text", "TEXT")");
  VERIFY_FAILS(read_as(R"({"id": 1, "tags": ["a"]})"), R"(line 1: no known keys (its keys are "id", "tags"))");
  QCOMPARE(read_as(R"({"id": 1})", "config.json", false), "1: no known keys");
  for (const std::string name : {"a.txt", "a.jsonl", "a.csv"}) QCOMPARE(read_as(" \n", name), "0: empty file");
  QCOMPARE(read_as("[]"), "0: empty file");
}

void TestFormatDetection::content_decides_and_not_the_name() {
  QCOMPARE(read_as(raw_text_line("a"), "a.csv"), "a");
  QCOMPARE(read_as("prompt,completion\nQ,A\n", "a.json"), question_and_answer);
  const std::string prose = "Once, long ago, it rained.\nThen it stopped.\nWe left, at last.\n";
  VERIFY_FAILS(read_as(prose, "a.JSONL"), "line 1: broken JSON");
  VERIFY_FAILS(read_as(prose, "a.csv"), "rename it to .txt");
  VERIFY_FAILS(read_as("<!DOCTYPE html>\n<p>Not found", "a.csv"), "a web page");
}

void TestFormatDetection::prose_and_code_stay_text() {
  for (const std::string text : {
           "[Enter HAMLET]\nTo be, or not to be\n",
           "[\"Hello,\" she said.]\n",
           "[1] A note\n[2] Another\n",
           "[\"a\", \"b\"] is a list in Python.\n",
           "{\"title\": \"Front matter\"}\n\nThe post begins here.\n",
           "{{Infobox}}\nA town.\n",
           "{ return 1; }\n",
           "Roses are red, my love\nViolets are blue, my love\nSugar is sweet, my love\nAnd so, are you\n",
           "Text, images and sound\nAll of them, together\n",
           "Content\n\nA chapter.\n",
           "f(\n    text,\n    size,\n    font,\n)\n",
           "int a;\nint b;\nint c;\nint d;\n",
           "1,2,3\n4,5,6\n7,8,9\n0,1,2\n",
           "| question | answer |\n|---|---|\n| a | b |\n",
           "PAR1 is a protein.\n",
           "article\nnoun\nverb\n",
           "Body, mind\nOne walks, one waits\nOne sleeps, one wakes\nOne gives, one takes\n",
           "Question, Answer\nWho knocks, so late\nThe wind, my dear\n",
           "Save the file like this:\nprompt,completion\nHi,Hello\n",
           "ANNA\tHello\nBEN\tHello yourself\nANNA\tIs it far?\nBEN\tNot very\n",
       }) {
    QCOMPARE(read_as(text), text);
    QCOMPARE(read_as(text, "a.txt"), text);
  }
  QCOMPARE(read_as("prompt,completion\nQ,A\n", "a.md"), "prompt,completion\nQ,A\n");
}

void TestFormatDetection::other_files_are_refused_by_name() {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"PK\3\4\0\0notes.txt"s, "a zip archive"},
      {"PK\3\4\0\0xl/workbook.xml"s, "an Excel workbook (xlsx)"},
      {"PK\3\4\0\0word/document.xml"s, "a Word document (docx)"},
      {"%PDF-1.7\n", "a PDF"},
      {"\3757zXZ\0"s, "an xz archive"},
      {"BZh91AY&SY", "a bzip2 archive"},
      {"ARROW1\0\0"s, "an Arrow file"},
      {"a.txt" + std::string(252, '\0') + "ustar\0"s, "a tar archive"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "a Git LFS pointer"},
      {"\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s, "a binary file"},
  };
  for (const auto& [bytes, name] : files) {
    VERIFY_FAILS(read_as(bytes, "a.jsonl"), "a.jsonl. It is " + name);
    QCOMPARE(read_as(bytes, "a.jsonl", false), "0: " + name);
  }
  VERIFY_FAILS(records_in_file("absent.txt"), "Cannot read absent.txt");
}

void TestFormatDetection::the_public_chat_files_read_whole() {
  REQUIRE_SHARED_DATA(shared_data("chat"));
  const ReadResult alpaca = records_in_file(shared_data("chat/alpaca_identity.json"));
  const ReadResult messages = records_in_file(shared_data("chat/openai_gsm8k_train.jsonl"));
  const ReadResult share_gpt = records_in_file(shared_data("chat/sharegpt_fastchat_dummy.json"));
  QCOMPARE(alpaca.kept.size(), 91U);
  QCOMPARE(messages.kept.size(), 449U);
  QCOMPARE(share_gpt.kept.size(), 500U);
  QVERIFY(alpaca.dropped.empty() && messages.dropped.empty() && share_gpt.dropped.empty());
  QVERIFY(alpaca.kept[2].messages.at(0) == Message("user", "Who are you?"));
  QCOMPARE(messages.kept.back().messages.at(0).role, "system");
  QCOMPARE(messages.kept.back().line, 449);
  QVERIFY(share_gpt.kept[0].messages.at(3) == Message("assistant", "You too!"));
  for (const SourceFile& file : find_files({shared_data("corpora")})) {
    QVERIFY(rejoined(records_in_file(file.path)) == with_all_replaced(read_file(file.path), "\r\n", "\n"));
  }
}

#endif

QTEST_GUILESS_MAIN(TestFormatDetection)
#include "test_format_detection.moc"
