// Tests that JSON in every container and schema gives the same records, and that damage is reported.
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestJsonRecords : public QObject {
  Q_OBJECT

 private slots:
  void every_json_container_gives_the_same_records();
  void every_shape_gives_the_same_conversation();
  void optional_parts_of_a_conversation_are_kept();
  void unused_fields_are_ignored();
  void bad_records_are_dropped_by_reason_and_line();
  void a_broken_line_costs_only_itself();
  void a_damaged_array_is_an_error();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

void TestJsonRecords::every_json_container_gives_the_same_records() {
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
  QCOMPARE(records_in_bytes("[\n {\n \"text\": \"a\"},\n\n {\"text\": \"b\"}]").kept.at(1).line, 5);
}

void TestJsonRecords::every_shape_gives_the_same_conversation() {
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
    QCOMPARE(read_as(file), question_and_answer);
  }
}

void TestJsonRecords::optional_parts_of_a_conversation_are_kept() {
  QCOMPARE(read_as(R"({"system": "S", "history": [["q", "a"]], "instruction": "Q", "input": "I", "output": 4.50})"),
           "system: S / user: q / unscored assistant: a / user: Q\n\nI / assistant: 4.50");
  QCOMPARE(read_as(R"({"instruction": "Q", "context": "C", "response": "A"})"), "user: Q\n\nC / assistant: A");
  QCOMPARE(
      read_as(R"({"question": "Q", "context": ["C", "D"], "answer": "A", "system": [{"type": "text", "text": "S"}]})"),
      "system: S / user: Q\n\nC\n\nD / assistant: A");
  QCOMPARE(read_as(R"({"mine": [{"id": 1}, {"text": "T"}]})"), "T | 1: no known keys");
  QCOMPARE(read_as(R"({"prompt": "what made it", "text": "T"})"), "T");
}

void TestJsonRecords::unused_fields_are_ignored() {
  QCOMPARE(read_as(R"({"text": "a", "meta": null, "role": "user"}
{"meta": "words", "text": "b", "ID": 1, "id": 123456789012345678901234567890}
{"meta": {"deep": [1e999, NaN, "\ud800"]}, "text": "c", "history": 7, "conversation": "c-17"})"),
           "a | b | c");
}

void TestJsonRecords::bad_records_are_dropped_by_reason_and_line() {
  const ReadResult result = records_in_bytes(R"({"text": "good"}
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
  QCOMPARE(result.summary(),
           "good | 2: empty record | 3: content that is not text | 4: no known keys | 5: no answer | 6: empty message"
           " | 7: no answer | 8: unknown role | 9: content that is not text | 10: message without a role"
           " | 11: messages that are not a list | 12: empty record | 13: ambiguous keys"
           " | 14: message outside a conversation");
  QCOMPARE(result.dropped.at(6).detail, "\"narrator\"");
}

void TestJsonRecords::a_broken_line_costs_only_itself() {
  for (const std::string line : {R"({"text": "cut)", R"({"text":)", R"({"text": "a")", R"({"text": "a",)",
                                 R"({"messages": [)", R"({"text": "say "hi" now"})", R"({"text" "a"})", "{'text': 'a'}",
                                 R"("text": "a"})", R"({"text": "a"}})", R"({"text": "\x"})", "oops", "}"}) {
    const std::string good = raw_text_line("a") + raw_text_line("b");
    QCOMPARE(read_as(formatted("{0}{1}\n{0}", good, line)), "a | b | a | b | 3: broken JSON");
    QCOMPARE(read_as(formatted("{}\n{}", line, good)), "a | b | 1: broken JSON");
    QCOMPARE(read_as(good + line), "a | b | 3: broken JSON");
  }
  QCOMPARE(read_as("{\n \"text\": \"a,\n \"b\": \"c\"\n}\n{\n \"text\": \"d\"\n}"), "d | 1: broken JSON");
}

void TestJsonRecords::a_damaged_array_is_an_error() {
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n{\"text\": \"b"), "data as JSON. It is cut off at line 2");
  VERIFY_FAILS(read_as("{\"data\": [{\"text\": \"a\"},\n", "data", false), "It is cut off at line 2");
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n{\"text\": \"b},\n{\"text\": \"c\"}]"), "near line 2");
  VERIFY_FAILS(read_as("[{\"text\": \"a\"},\n\"text\": \"b\"}]"), "near line 2");
  QCOMPARE(read_as("[{\"text\": \"a\"},\n{\"text\" \"b\"}, null]"), "a | 2: broken JSON | 2: empty record");
}

#endif

QTEST_GUILESS_MAIN(TestJsonRecords)
#include "test_json_records.moc"
