// Plain text, JSON and tables, as people save them, become the same records.
#include <algorithm>

#include "core/base/error.h"
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace std::string_literals;

namespace {

constexpr const char* exchange = "user: Q / assistant: A";
constexpr size_t record_limit = size_t{16} << 20;

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : QString::fromStdString(text).toStdU16String()) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

std::string replaced(const std::string& text, const char* from, const char* to) {
  return QByteArray::fromStdString(text).replace(from, to).toStdString();
}

std::string text_line(const std::string& text) { return "{\"text\": \"" + text + "\"}\n"; }

std::string rejoined(const Reading& reading) {
  std::string whole;
  for (const Record& piece : reading.kept) whole += piece.text;
  return whole;
}

}  // namespace

class TestRecordsText : public QObject {
  Q_OBJECT

 private slots:
  void every_json_container_gives_the_same_records();
  void every_shape_gives_the_same_conversation();
  void optional_parts_of_a_conversation_are_kept();
  void unused_fields_are_ignored();
  void bad_records_are_dropped_by_reason_and_line();
  void a_broken_line_costs_only_itself();
  void a_damaged_array_is_an_error();
  void tables_read_however_they_were_saved();
  void a_lone_column_is_text();
  void bad_rows_are_dropped();
  void what_is_ambiguous_names_its_cause();
  void content_decides_and_not_the_name();
  void prose_and_code_stay_text();
  void encodings_give_the_same_records();
  void an_encoding_is_detected_and_named();
  void utf8_with_one_rare_letter_is_still_utf8();
  void a_stray_byte_is_reported_by_line();
  void other_files_are_refused_by_name();
  void long_text_comes_in_pieces();
  void large_files_are_streamed();
  void limits_are_enforced();
  void stops_and_errors_of_the_sink_pass_through();
  void the_public_chat_files_read_whole();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

void TestRecordsText::every_json_container_gives_the_same_records() {
  for (const std::string file : {
           "{\"text\": \"one\"}\n\n{\"text\": \"two\"}",
           R"([{"text": "one"}, {"text": "two"},])",
           R"({"text": "one"}{"text": "two"})",
           "{\n  \"text\": \"one\"\n}\n{\n  \"text\": \"two\"\n}\n",
           R"({"version": [1], "data": [{"text": "one"}, {"text": "two"}], "note": {"a": "]"}})",
           R"({"stories": [{"content": "one"}, {"content": "two"}]})",
           R"({"texts": ["one", "two"]})",
           R"({"train": ["one"], "test": ["two"]})",
           R"({"content": "An export", "data": [{"text": "one"}, {"text": "two"}]})",
           R"(["one", "two"])",
           "[\"one\"]\n[{\" Text \": \"two\"}]",
       }) {
    QCOMPARE(read_as(file), "one | two");
  }
  QCOMPARE(read_as(R"({"text": "a\r\nb \u00eb \"q\" \\"})"), "a\nb ë \"q\" \\");
  QCOMPARE(reading_of_bytes("[\n {\n \"text\": \"a\"},\n\n {\"text\": \"b\"}]").kept.at(1).line, 5);
}

void TestRecordsText::every_shape_gives_the_same_conversation() {
  for (
      const std::string file : {
          R"({"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]})",
          R"({"Messages": [{"ROLE": "Human ", "content": [{"type": "text", "text": "Q"}]}, {"role": "gpt", "Content": "A"}]})",
          R"({"conversations": [{"from": "human", "value": "Q"}, {"from": "assistant", "value": "A"}], "text": "x"})",
          R"([{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}])",
          R"([[{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]])",
          R"({"conversations": [{"messages": [{"role": "user", "content": "Q"}, {"role": "bot", "content": "A"}]}]})",
          R"({"instruction": "Q", "output": "A"})",
          R"({"instruction": "Q", "input": null, "output": "A"})",
          R"({"instruction": "Q", "input": NaN, "output": "A"})",
          R"({"instruction": "Q", "input": "", "output": "A", "system": "", "history": [], "text": "all of it"})",
          R"({"prompt": "Q", "completion": "A"})",
          R"({"prompt": [{"role": "user", "content": "Q"}], "completion": [{"role": "assistant", "content": "A"}]})",
          R"({"prompt": "Q", "response": "A"})",
          R"({"Question": "Q", " answer": "A"})",
          R"({"input": "Q", "output": "A"})",
          "instruction,input,output\nQ,,A\n",
          R"(id,messages
1,"[{""role"": ""user"", ""content"": ""Q""}, {""role"": ""assistant"", ""content"": ""A""}]")",
      }) {
    QCOMPARE(read_as(file), exchange);
  }
}

void TestRecordsText::optional_parts_of_a_conversation_are_kept() {
  QCOMPARE(read_as(R"({"system": "S", "history": [["q", "a"]], "instruction": "Q", "input": "I", "output": 4.50})"),
           "system: S / user: q / unscored assistant: a / user: Q\n\nI / assistant: 4.50");
  QCOMPARE(read_as(R"({"instruction": "Q", "context": "C", "response": "A"})"), "user: Q\n\nC / assistant: A");
  QCOMPARE(
      read_as(R"({"question": "Q", "context": ["C", "D"], "answer": "A", "system": [{"type": "text", "text": "S"}]})"),
      "system: S / user: Q\n\nC\n\nD / assistant: A");
  QCOMPARE(read_as(R"({"mine": [{"id": 1}, {"text": "T"}]})"), "T | 1: no known keys");
  QCOMPARE(read_as(R"({"prompt": "what made it", "text": "T"})"), "T");
}

void TestRecordsText::unused_fields_are_ignored() {
  QCOMPARE(read_as(R"({"text": "a", "meta": null, "role": "user"}
{"meta": "words", "text": "b", "ID": 1, "id": 123456789012345678901234567890}
{"meta": {"deep": [1e999, NaN, "\ud800"]}, "text": "c", "history": 7, "conversation": "c-17"})"),
           "a | b | c");
}

void TestRecordsText::bad_records_are_dropped_by_reason_and_line() {
  const Reading reading = reading_of_bytes(R"({"text": "good"}
{"text": " "}
{"text": 7}
{"title": "x"}
{"prompt": "Q", "completion": null}
{"prompt": "", "completion": "A"}
{"messages": [{"role": "user", "content": "Q"}]}
{"messages": [{"role": "narrator", "content": "Q"}, {"role": "assistant", "content": "A"}]}
{"messages": [{"role": "user", "content": [{"type": "image_url"}]}, {"role": "assistant", "content": "A"}]}
{"messages": ["Q", "A"]}
{"messages": "hello"}
{"messages": []}
{"text": "a", "Text": "b"}
{"role": "user", "content": "Q"}
)");
  QCOMPARE(reading.summary(),
           "good | 2: empty record | 3: content that is not text | 4: no known keys | 5: no answer | 6: empty message"
           " | 7: no answer | 8: unknown role | 9: content that is not text | 10: message without a role"
           " | 11: messages that are not a list | 12: empty record | 13: ambiguous keys"
           " | 14: message outside a conversation");
  QCOMPARE(reading.dropped.at(6).detail, "\"narrator\"");
}

void TestRecordsText::a_broken_line_costs_only_itself() {
  for (const std::string line : {R"({"text": "cut)", R"({"text":)", R"({"text": "a")", R"({"text": "a",)",
                                 R"({"messages": [)", R"({"text": "say "hi" now"})", R"({"text" "a"})", "{'text': 'a'}",
                                 R"("text": "a"})", R"({"text": "a"}})", R"({"text": "\x"})", "oops", "}"}) {
    const std::string good = text_line("a") + text_line("b");
    QCOMPARE(read_as(formatted("{0}{1}\n{0}", good, line)), "a | b | a | b | 3: broken JSON");
    QCOMPARE(read_as(formatted("{}\n{}", line, good)), "a | b | 1: broken JSON");
    QCOMPARE(read_as(good + line), "a | b | 3: broken JSON");
  }
  QCOMPARE(read_as("{\n \"text\": \"a,\n \"b\": \"c\"\n}\n{\n \"text\": \"d\"\n}"), "d | 1: broken JSON");
}

void TestRecordsText::a_damaged_array_is_an_error() {
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n{\"text\": \"b"), "data as JSON. It is cut off at line 2");
  VERIFY_FAILS(read_as("{\"data\": [{\"text\": \"a\"},\n", "data", false), "It is cut off at line 2");
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n{\"text\": \"b},\n{\"text\": \"c\"}]"), "near line 2");
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n\"text\": \"b\"}]"), "near line 2");
  QCOMPARE(read_as("[{\"text\": \"a\"},\n{\"text\" \"b\"}, null]"), "a | 2: broken JSON | 2: empty record");
}

void TestRecordsText::tables_read_however_they_were_saved() {
  for (const std::string file : {
           "prompt,completion\nQ,A\n\"a, \"\"b\"\";\nc\",d\n",
           "id;Prompt ; COMPLETION;\r\n1;Q;A;\r\n;;;\r\n\r\n2;\"a, \"\"b\"\";\r\nc\";d;",
           "completion\tprompt\nA\tQ\nd\t\"a, \"\"b\"\";\nc\"\n",
           "sep=:\nprompt:completion\nQ:A\n\"a, \"\"b\"\";\nc\":d\n",
           "Our questions, March,\n,\nprompt,completion\nQ,A\nprompt,completion\n\"a, \"\"b\"\";\nc\",d\n",
           "Exported today\n\"prompt\", \"completion\"\nQ, A\n\"a, \"\"b\"\";\nc\", d\n",
       }) {
    for (const std::string name : {"data", "data.csv", "data.txt"}) {
      QCOMPARE(read_as(file, name), exchange + " | user: a, \"b\";\nc / assistant: d"s);
    }
  }
  QCOMPARE(read_as("id\ttext\n1\t\"Hi,\" she said, 5\" tall\n"), "\"Hi,\" she said, 5\" tall");
  QCOMPARE(reading_of_bytes("Title\nid,text\n1,\"a\nb\"\n2,c\n").kept.at(1).line, 5);
}

void TestRecordsText::a_lone_column_is_text() {
  for (const std::string heading : {"text\n", "Review\n", "question\n", "My notes\n\nText\n", ""}) {
    QCOMPARE(read_as(heading + "The first one.\n\"Second, too\"\n", "a.csv"), "The first one. | Second, too");
  }
  QCOMPARE(read_as("text\none\n\"two, too\"\n", "a.tsv"), "one | two, too");
  QCOMPARE(read_as("text\nbare, commas\nstay, here\n", "a.csv"), "bare, commas | stay, here");
}

void TestRecordsText::bad_rows_are_dropped() {
  QCOMPARE(read_as("prompt,completion\nQ,A\nq,a,b\nq\nq,\"open\nQ,\"A\"\nq,\"cut", "a.csv"),
           formatted("{0} | {0} | 3: more cells than columns | 4: no answer | 5: quote that is not closed"
                     " | 7: quote that is not closed",
                     exchange));
}

void TestRecordsText::what_is_ambiguous_names_its_cause() {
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

void TestRecordsText::content_decides_and_not_the_name() {
  QCOMPARE(read_as(text_line("a"), "a.csv"), "a");
  QCOMPARE(read_as("prompt,completion\nQ,A\n", "a.json"), exchange);
  const std::string prose = "Once, long ago, it rained.\nThen it stopped.\nWe left, at last.\n";
  VERIFY_FAILS(read_as(prose, "a.JSONL"), "line 1: broken JSON");
  VERIFY_FAILS(read_as(prose, "a.csv"), "rename it to .txt");
  VERIFY_FAILS(read_as("<!DOCTYPE html>\n<p>Not found", "a.csv"), "a web page");
}

void TestRecordsText::prose_and_code_stay_text() {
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

void TestRecordsText::encodings_give_the_same_records() {
  const std::string mark = "\xEF\xBB\xBF";
  for (const std::string& clean :
       {"Zoë’s\nend\n"s, text_line("Zoë’s") + text_line("end"), "id,text\n1,\"Zoë’s\nend\"\n"s}) {
    const std::string windows = replaced(clean, "\n", "\r\n");
    for (const std::string& file : {mark + clean, windows, replaced(clean, "\n", "\r"),
                                    "\xFF\xFE" + as_utf16(windows, false), "\xFE\xFF" + as_utf16(clean, true),
                                    formatted("{}{}", mark, replaced(clean, "\n", formatted("\n{}", mark).c_str()))}) {
      QCOMPARE(read_as(file), read_as(clean));
    }
    for (const auto& [encoding, file] : {std::pair("windows-1252", replaced(windows, "ë’", "\xEB\x92")),
                                         {"UTF-16LE", as_utf16(clean, false)},
                                         {"UTF-16BE", as_utf16(clean, true)}}) {
      QCOMPARE(reading_of_bytes(file, "data", true, {.encoding = encoding}).summary(), read_as(clean));
    }
    VERIFY_FAILS(read_as(as_utf16(clean, false)), "--encoding");
  }
  QCOMPARE(read_as(formatted("{0}{1}{0}{1}", mark, R"({"text": "a"})")), "a | a");

  // Lines of 11 bytes and 9 UTF-16 units put each kind of character astride some block's edge.
  const std::string clean = repeated("a🎮bëc\n", 300'000);
  const std::string windows = replaced(clean, "\n", "\r\n");
  QVERIFY(rejoined(reading_of_bytes(windows + windows)) == clean + clean);
  QVERIFY(rejoined(reading_of_bytes("\xFF\xFE" + as_utf16(replaced(windows, "c", "cc"), false))) ==
          replaced(clean, "c", "cc"));
}

void TestRecordsText::an_encoding_is_detected_and_named() {
  const std::string polish = "Mały kot śpi na łóżku, a żółty pies goni piłkę po łące, gdy świeci słońce.\n";
  const std::string windows_1250 =
      "Ma\xB3y kot \x9Cpi na \xB3\xF3\xBFku, a \xBF\xF3\xB3ty pies goni pi\xB3k\xEA po \xB3\xB9"
      "ce, gdy \x9Cwieci s\xB3o\xF1"
      "ce.\n";
  // The first accent may come anywhere, also at the edge of a block.
  for (const size_t lines : {0U, 43'690U, 100'000U}) {
    const std::string plain = repeated("plain\n", lines);
    const Reading reading = reading_of_bytes(plain + repeated(windows_1250, 3));
    QVERIFY(rejoined(reading) == plain + repeated(polish, 3));
    QCOMPARE(reading.notes.at(0).name, "windows-1250");
    VERIFY_CONTAINS(reading.notes.at(0).example, "Mały kot śpi");
  }
  QCOMPARE(
      read_as("\xCF\xF0\xE8\xE2\xE5\xF2, \xEA\xE0\xEA \xF2\xE2\xEE\xE8 \xE4\xE5\xEB\xE0 \xF1\xE5\xE3\xEE\xE4\xED\xFF"),
      "Привет, как твои дела сегодня");
  VERIFY_FAILS(reading_of_bytes("fine\n\x81", "data", true, {.encoding = "WINDOWS-1252"}),
               "Line 2 holds bytes that are not WINDOWS-1252");
  VERIFY_FAILS(ReadOptions().set_encoding("klingon"), "cannot read the encoding \"klingon\"");
  VERIFY_FAILS(read_as("xq \x81\x8D zk\n"), "encoding cannot be told. Name the file's encoding with --encoding NAME");
  // Without a byte from 0x80 to 0x9F, 0xB9 could be the ą of Windows-1250 or the š of ISO-8859-2.
  const std::string ambiguous = replaced(windows_1250, "\x9C", "s");
  VERIFY_FAILS(read_as(repeated(ambiguous, 3)), "encoding cannot be told");
  QCOMPARE(reading_of_bytes(ambiguous, "data", true, {.encoding = "windows-1250"}).summary(),
           replaced(polish, "ś", "s"));
  // Word and Excel save English so, and the first curly quote may come long after the first accent.
  const std::string english = repeated("It is late, and the keeper of the light is in the café by the harbour.\n", 200);
  QCOMPARE(read_as(replaced(english, "é", "\x92s")), replaced(english, "é", "’s"));
  QCOMPARE(read_as(replaced(english, "é", "\xE9") + "\x93Hi\x94"), english + "“Hi”");
}

void TestRecordsText::utf8_with_one_rare_letter_is_still_utf8() {
  const std::string prose = repeated("It was late, and the harbour was quiet.\n", 50);
  for (char32_t code = 0xA0; code < 0x1F700; code += code < 0x180 ? 1 : 997) {
    if (code >= 0xD800 && code < 0xE000) continue;
    std::string word = "Zo";
    append_utf8(word, code);
    for (const std::string& text : {word, formatted("{0}{1} {0}", prose, word)}) {
      const Reading reading = reading_of_bytes(text);
      QCOMPARE(reading.summary(), text);
      QVERIFY(reading.notes.empty());
    }
  }
}

void TestRecordsText::a_stray_byte_is_reported_by_line() {
  for (const size_t lines : {1U, 5U, 200U}) {
    const std::string early =
        repeated("It is late, and Zoë is in the house by the harbour.\n", lines) + "bad \xE9 line\n";
    VERIFY_FAILS(read_as(early), "encoding cannot be told");
  }
  const std::string start = repeated("Zoë is here\n", 1000);
  QCOMPARE(read_as(start + "bad \xE9 line\nend\n"), start + "end\n | 1001: not UTF-8 text");
  QCOMPARE(reading_of_bytes("id,text\n1,Zoë\n2,\xE9\n", "data", true, {.encoding = "UTF-8"}).summary(),
           "Zoë | 3: not UTF-8 text");
  const Reading reading = reading_of_bytes(text_line("plain") + text_line("\xFF"), "data", true, {.encoding = "utf-8"});
  QCOMPARE(reading.summary(), "plain | 2: not UTF-8 text");
  QCOMPARE(reading.dropped.at(0).detail, "the byte 0xFF");
}

void TestRecordsText::other_files_are_refused_by_name() {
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
  VERIFY_FAILS(reading_of("absent.txt"), "Cannot read absent.txt");
}

void TestRecordsText::long_text_comes_in_pieces() {
  const std::vector<std::pair<std::string, std::string>> units_and_starts = {
      {"Some words.\nand more\nhere \n\n", "\nhere"},
      {"No  letter ends a line.\n", " "},
      {"测试。\n", "\n测"},
      {"测", "测"}};
  for (const auto& [unit, start] : units_and_starts) {
    const std::string text = repeated(unit, 2'500'000 / unit.size());
    const Reading reading = reading_of_bytes(text);
    QVERIFY(rejoined(reading) == text);
    QCOMPARE(reading.kept.size(), 3U);
    QVERIFY(reading.kept[0].continues && reading.kept[1].continues && !reading.kept[2].continues);
    QVERIFY(reading.kept[1].text.starts_with(start) && reading.kept[2].text.starts_with(start));
    QCOMPARE(reading.kept[1].line, 1 + std::ranges::count(reading.kept[0].text, '\n'));
  }
}

void TestRecordsText::large_files_are_streamed() {
  const std::string text(990, 'x');
  constexpr size_t count = 20'000;
  const std::string array = "[" + repeated("{\"text\": \"" + text + "\"},", count) + "]";
  for (const std::string& file :
       {array, "{\"data\": " + array + "}", "id,text\n" + repeated("1,\"" + text + "\"\n", count)}) {
    const Reading reading = reading_of_bytes(file);
    QCOMPARE(std::ranges::count(reading.kept, text, &Record::text), count);
    QVERIFY(reading.dropped.empty());
    QVERIFY(reading.progress.size() > 10 && std::ranges::is_sorted(reading.progress));
    QCOMPARE(reading.progress.back(), std::ssize(file));
  }
}

void TestRecordsText::limits_are_enforced() {
  const std::string good = text_line("a");
  const std::string huge(record_limit + 1'000'000, 'x');
  QCOMPARE(reading_of_bytes(text_line(huge.substr(0, record_limit - 20))).kept.size(), 1U);
  QCOMPARE(read_as(text_line(huge) + good), "a | 1: record too large");
  QCOMPARE(read_as("id,text\n1,a\n2," + huge + "\n3,b\n"), "a | b | 3: record too large");
  VERIFY_FAILS(read_as("[" + text_line(huge) + "]"), "larger than the limit of 16 MiB");
  VERIFY_FAILS(read_as("id,text\n1,a\n2,\"" + huge), "line 3 is larger than the limit of 16 MiB");
  QCOMPARE(read_as(good + "{\"messages\": [" + repeated("1,", 200'000) + "1]}"), "a | 2: record too large");

  const auto nested = [](size_t depth) {
    return formatted("{{\"text\": \"b\", \"x\": {}{}}}\n", std::string(depth - 1, '['), std::string(depth - 1, ']'));
  };
  QCOMPARE(read_as(nested(100) + nested(101) + nested(100'000)), "b | 2: nested too deeply | 3: nested too deeply");
  VERIFY_FAILS(read_as(std::string(100'000, '[')), "deeper than the limit of 100 levels");
  QCOMPARE(read_as("text,messages\na,\nb," + std::string(9999, '[') + std::string(9999, ']')),
           "a | 3: nested too deeply");
}

void TestRecordsText::stops_and_errors_of_the_sink_pass_through() {
  const ScratchFolder scratch;
  const SourceFile file = {scratch.path() / "data"};
  write_file(file.path, repeated(text_line(std::string(1000, 'x')), 5000));
  const std::stop_source stop;
  int kept = 0;
  const auto keep_and_stop = [&](const Record&) {
    ++kept;
    stop.request_stop();
  };
  QVERIFY_THROWS_EXCEPTION(Stopped, read_records(file, {.keep = keep_and_stop}, stop.get_token()));
  QVERIFY(kept > 0 && kept < 2000);
  QCOMPARE(error_of([&] { read_records(file, {.keep = [](const Record&) { fail("Disk full."); }}); }), "Disk full.");
}

void TestRecordsText::the_public_chat_files_read_whole() {
  REQUIRE_SHARED_DATA(shared_data("chat"));
  const Reading alpaca = reading_of(shared_data("chat/alpaca_identity.json"));
  const Reading messages = reading_of(shared_data("chat/openai_gsm8k_train.jsonl"));
  const Reading share_gpt = reading_of(shared_data("chat/sharegpt_fastchat_dummy.json"));
  QCOMPARE(alpaca.kept.size(), 91U);
  QCOMPARE(messages.kept.size(), 449U);
  QCOMPARE(share_gpt.kept.size(), 500U);
  QVERIFY(alpaca.dropped.empty() && messages.dropped.empty() && share_gpt.dropped.empty());
  QVERIFY(alpaca.kept[2].messages.at(0) == Message("user", "Who are you?"));
  QCOMPARE(messages.kept.back().messages.at(0).role, "system");
  QCOMPARE(messages.kept.back().line, 449);
  QVERIFY(share_gpt.kept[0].messages.at(3) == Message("assistant", "You too!"));
  for (const SourceFile& file : find_files({shared_data("corpora")})) {
    QVERIFY(rejoined(reading_of(file.path)) == replaced(read_file(file.path), "\r\n", "\n"));
  }
}

#endif

QTEST_GUILESS_MAIN(TestRecordsText)
#include "test_records_text.moc"
