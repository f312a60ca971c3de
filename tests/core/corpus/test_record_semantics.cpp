// Tests that the marks and fields of a record are honoured, and that whatever is left out of it is reported.
#include <nlohmann/json.hpp>

#include "core/corpus/check_corpus.h"
#include "core/corpus/report_text.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/core/corpus/reading.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestRecordSemantics : public QObject {
  Q_OBJECT

 private slots:
  void only_what_is_marked_as_the_answer_is_scored();
  void bad_examples_broken_calls_and_pairs_are_dropped_by_name();
  void reasoning_is_trained_where_the_template_has_a_place();
  void ignored_fields_that_hold_text_are_listed();
  void end_markers_divide_documents();
  void chat_markers_make_conversations();
  void markers_are_found_across_the_chunks_of_a_long_file();
  void lists_are_read_as_python_prints_them();
  void own_fields_are_read_when_named();
  void a_data_set_keeps_its_splits();
  void a_folder_of_stories_is_no_data_set();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

namespace {

// Returns a conversation whose answer has these extra JSON members.
std::string chat_with(const std::string& members) {
  return formatted(
      R"({{"messages": [{{"role": "user", "content": "Q"}}, {{"role": "assistant", "content": "A", {}}}]}})", members);
}

std::string scored_text(const CorpusReport& report) {
  std::string text;
  for (const SampleSpan& span : report.sample) text += span.scored ? span.text : "";
  return text;
}

CorpusReport report_on(const std::string& bytes, const Tokenizer& tokenizer = Tokenizer::of_bytes()) {
  const CorpusFixture fixture;
  return check_corpus({.data = {fixture.file("data", bytes)}, .tokenizer = tokenizer});
}

std::string ignored_in(const std::string& bytes) {
  std::vector<std::string> names;
  for (const FileFinding& field : report_on(bytes).ignored_fields) names.push_back(field.name);
  return joined(names, " ");
}

std::string read_with(const std::string& bytes, const std::vector<std::string>& fields) {
  ReadOptions options;
  for (const std::string& field : fields) options.add_field(field);
  return records_in_bytes(bytes, "data", true, options).summary();
}

}  // namespace

void TestRecordSemantics::only_what_is_marked_as_the_answer_is_scored() {
  for (const char* const mark :
       {R"("weight": 0)", R"("weight": 0.0)", R"("train": false)", R"("loss": false)", R"("masked": true)"}) {
    const std::string record =
        formatted(R"([{{"role": "user", "content": "2+2?"}}, {{"role": "assistant", "content": "Five", {}}},
        {{"role": "user", "content": "Again."}}, {{"role": "assistant", "content": "Four", "weight": 1}}])",
                  mark);
    QCOMPARE(scored_text(report_on(record)), " Four\n");
    QCOMPARE(scored_text(report_on(record, SmallTokenizer().load("qwen3"))), "Four<|im_end|>");
    QCOMPARE(read_as(chat_with(mark), "data", false), "1: no answer that is marked for training");
  }
  QCOMPARE(read_as(chat_with(R"("weight": 0.5)"), "data", false), "1: weight that is neither 0 nor 1");
  QCOMPARE(read_as(chat_with(R"("weight": null)")), question_and_answer);
  QCOMPARE(scored_text(report_on(R"({"prompt": [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"},
      {"role": "user", "content": "Q"}], "completion": [{"role": "assistant", "content": "A"}]})")),
           " A\n");
  QCOMPARE(scored_text(report_on(R"({"history": [["q", "a"]], "instruction": "Q", "output": "A"})")), " A\n");
}

void TestRecordSemantics::bad_examples_broken_calls_and_pairs_are_dropped_by_name() {
  const std::vector<std::pair<std::string, std::string>> records = {
      {R"({"prompt": "Q", "completion": "A", "label": false})", "1: answer labelled as bad"},
      {R"({"instruction": "Q", "output": "A", "kto_tag": false})", "1: answer labelled as bad"},
      {"prompt,completion,label\nQ,A,TRUE\nq,a,False\n", "user: Q / assistant: A | 3: answer labelled as bad"},
      {R"({"text": "A dull film.", "label": 0})", "A dull film."},
      {chat_with(R"("tool_calls": [{"id": "1"}])"), "1: broken tool or tool call"},
      {chat_with(R"("function_call": {"name": "f", "arguments": "{a"})"), "1: broken tool or tool call"},
      {chat_with(R"("tool_calls": [], "function_call": null)"), question_and_answer},
      {R"({"conversations": [{"from": "human", "value": "Q"}, {"from": "function_call", "value": "{}"}]})",
       "1: broken tool or tool call"},
      {R"({"prompt": "Q", "chosen": "A", "rejected": "B"})", "1: preference data"},
      {"chosen,rejected\nA,B\n", "2: preference data"},
      {R"({"query": "Q", "response": "A", "rejected_response": "B"})", "1: preference data"},
      {R"({"prompt": "Q", "completion": "A", "rejected": false})", question_and_answer}};
  for (const auto& [record, expected] : records) QCOMPARE(read_as(record, "data", false), expected);
}

void TestRecordSemantics::reasoning_is_trained_where_the_template_has_a_place() {
  const Tokenizer qwen3 = SmallTokenizer().load("qwen3");
  for (const std::string& record : {chat_with(R"("reasoning_content": "R")"), chat_with(R"("thinking": "R")"),
                                    std::string(R"({"question": "Q", "reasoning": "R", "answer": "A"})"),
                                    std::string(R"({"prompt": "Q", "completion": [{"role": "assistant", "content":
            [{"type": "thinking", "thinking": "R"}, {"type": "text", "text": "A"}]}]})")}) {
    const CorpusReport trained = report_on(record, qwen3);
    QCOMPARE(scored_text(trained), "<think>\nR\n</think>\n\nA<|im_end|>");
    QVERIFY(!has_findings(trained));
    const CorpusReport left_out = report_on(record);
    QCOMPARE(scored_text(left_out), " A\n");
    VERIFY_CONTAINS(describe(left_out), "Left out reasoning in 1 conversation");
  }
  const std::string earlier =
      R"([{"role": "user", "content": "q"}, {"role": "assistant", "content": "<think>r</think>a"},
      {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}])";
  QCOMPARE(report_on(earlier, qwen3).reasoning_left_out, 1);
  QCOMPARE(report_on(chat_with(R"("reasoning": "R")") + chat_with(R"("reasoning": "S")"), qwen3).kept, 2);
}

void TestRecordSemantics::ignored_fields_that_hold_text_are_listed() {
  QCOMPARE(ignored_in(R"({"text": "T", "title": "Hi", "id": 7, "day": "2020-01-01", "meta": {"size": 3}, "no": NaN})"),
           "title");
  QCOMPARE(ignored_in(R"({"problem": "Q", "solution": "A", "answer": "B", "meta": {"by": ["Ann"]}})"), "answer meta");
  QCOMPARE(ignored_in(R"({"prompt": "P", "text": "T"})"), "prompt");
  QCOMPARE(ignored_in(chat_with(R"("name": "Ann", "weight": 1)")), "messages.name");
  QCOMPARE(ignored_in(R"({"about": "Tales", "version": 2, "data": [{"text": "T"}]})"), "about");
  QCOMPARE(ignored_in("id,prompt,hint,completion\n1,Q,,A\n2,q,Think,a\n"), "hint");
  QCOMPARE(ignored_in("Our table\nprompt,completion\nQ,A\n"), "(the lines above the header)");
  QCOMPARE(ignored_in(R"({"system": "S", "history": [["q", "a"]], "prompt": "Q", "context": ["C"], "output": "A"})"),
           "");
  const std::string text = describe(report_on(R"({"text": "T", "title": "Hi"})"));
  VERIFY_CONTAINS(text, "are not trained on:\n  title, in ");
  QVERIFY(text.find("Dropped nothing") == std::string::npos);
}

void TestRecordSemantics::end_markers_divide_documents() {
  for (const std::string file : {"one\n<|endoftext|> \ntwo\n<|endoftext|>\n", "one<|endoftext|><|endoftext|>two",
                                 "<|startoftext|>one<|endoftext|>\n<|startoftext|>two<|endoftext|>\n",
                                 R"({"text": "one<|end_of_text|>two<|end_of_text|>"})"}) {
    QCOMPARE(read_as(file), "one | two");
  }
  QCOMPARE(records_in_bytes("a\nb\n<|endoftext|>\nc").kept.at(1).line, 4);
  QCOMPARE(read_as(R"({"prompt": "Q", "completion": "A<|endoftext|>"})"), question_and_answer);
  const std::string manual = "A text ends with `<|endoftext|>` here.";
  QCOMPARE(read_as(manual), manual);
  VERIFY_CONTAINS(describe(report_on(manual, SmallTokenizer().load())), "such as <|endoftext|> is spelt out");
}

void TestRecordSemantics::chat_markers_make_conversations() {
  const std::string chatml = "<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\nA<|im_end|>\n";
  const std::string llama =
      "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nQ<|eot_id|>"
      "<|start_header_id|>assistant<|end_header_id|>\n\nA<|eot_id|>";
  for (const std::string& text : {chatml, llama, chatml + "<|endoftext|>", chatml + "<|im_start|>assistant\n"}) {
    QCOMPARE(read_as(text), question_and_answer);
    QCOMPARE(read_as(text_line(text)), question_and_answer);
  }
  for (const std::string& two :
       {llama + llama, formatted("{0}\n{0}", chatml), formatted("{0}<|endoftext|>{0}", chatml)}) {
    QCOMPARE(read_as(two), formatted("{0} | {0}", question_and_answer));
  }
  QCOMPARE(read_as(chatml + chatml), formatted("{0} / {0}", question_and_answer));
  QCOMPARE(
      read_as(R"({"prompt": "<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\n", "completion": "A<|im_end|>"})"),
      question_and_answer);
  QCOMPARE(read_as(chatml + "stray words", "data", false), "1: chat markers out of place");
}

void TestRecordSemantics::markers_are_found_across_the_chunks_of_a_long_file() {
  const std::string story = made_up_text(999) + ".";
  const std::string long_story = made_up_text(1'500'000) + ".";
  const std::string stories = repeated(story + "\n<|endoftext|>\n", 1500);
  std::vector<std::string> documents(1);
  for (const Record& chunk : records_in_bytes(formatted("{0}{1}<|endoftext|>{0}", stories, long_story)).kept) {
    documents.back() += chunk.text;
    if (!chunk.continues) documents.emplace_back();
  }
  QCOMPARE(std::ranges::count(documents, story), 3000);
  QVERIFY(documents.at(1500) == long_story);

  const ReadResult chats = records_in_bytes(repeated(
      formatted("<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>\n",
                story),
      2500));
  const Conversation chat = {{"system", "S"}, {"user", "Q"}, {"assistant", story}};
  QCOMPARE(std::ranges::count(chats.kept, chat, &Record::messages), 2500);
  QVERIFY(chats.dropped.empty());
}

void TestRecordSemantics::lists_are_read_as_python_prints_them() {
  QCOMPARE(read_as(R"(,messages
0,"[{'role': 'user', 'content': ""It's Q""}, {'role': 'assistant', 'content': 'A\n\xe9 \'a\'', 'name': None}]"
1,"[{'content': 'Q', 'role': 'user'}
 {'content': 'A', 'role': 'assistant', 'train': True}]"
2,"[{'role': 'user', 'content': 'cut"
)"),
           "user: It's Q / assistant: A\né 'a' | user: Q / assistant: A | 5: broken JSON");
  QCOMPARE(
      read_as(
          "prompt,completion\n\"[{'role': 'user', 'content': 'Q'}]\",\"[{'role': 'assistant', 'content': 'A'}]\"\n"),
      question_and_answer);
  QCOMPARE(read_as("prompt,completion\nQ,\"[{'x': 1}]\"\n"), "user: Q / assistant: [{'x': 1}]");
}

void TestRecordSemantics::own_fields_are_read_when_named() {
  VERIFY_FAILS(read_as("id,plain,Fancy Words\n1,Q,A\n", "a.csv"),
               "--field prompt=plain --field completion=fancy_words");
  VERIFY_FAILS(read_as(R"({"plain": "Q", "fancy": "A"})"), "--field prompt=NAME");
  for (const std::string file :
       {"id,plain,Fancy Words\n1,Q,A\n", R"({"plain": "Q", "fancy words": "A", "output": "other"})",
        R"({"pairs": [{"plain": "Q", "fancy_words": "A"}]})", R"({"prompt": "Q", "completion": "A"})"}) {
    QCOMPARE(read_with(file, {"prompt=plain", "completion=fancy_words"}), question_and_answer);
  }
  QCOMPARE(read_with(R"({"prompt": "Q", "completion": "A", "summary": "S"})", {"text=summary"}), "S");
  QCOMPARE(read_with(R"({"prompt": "Q", "chosen": "A", "rejected": "B"})", {"completion=chosen"}), question_and_answer);
  QCOMPARE(read_with(R"({"prompt": "Q", "completion": "A", "label": 0})", {"label="}), question_and_answer);
  VERIFY_FAILS(read_with("a", {"english=prompt"}), "is not a part of a record");
  VERIFY_FAILS(read_with("a", {"prompt"}), "KEY=NAME");
}

void TestRecordSemantics::a_data_set_keeps_its_splits() {
  const CorpusFixture fixture;
  fixture.file("all/set/README.md", "---\nlicense: mit\n---\n# Tales\n");
  fixture.file("all/set/LICENSE", "Free to use.");
  fixture.file("all/set/raw/scraped.jsonl", text_line("Unchecked."));
  fixture.file("all/set/data/train-00000-of-00001.jsonl", numbered_texts(1000, 1200, 57));
  fixture.file("all/set/data/test-00000-of-00001.jsonl", numbered_texts(2000, 2003, 57));
  for (const char* const folder : {"all", "all/set"}) {
    const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.path(folder)}, .context = 64});
    QCOMPARE(corpus.training_tokens(), 200 * 64);
    QCOMPARE(corpus.held_out_tokens(), 3 * 64);
    VERIFY_CONTAINS(describe(corpus.report()), "a data set's card or licence: 2");
    VERIFY_CONTAINS(describe(corpus.report()), "scraped.jsonl");
  }
  const Path set = fixture.path("all/set");
  QCOMPARE(fixture.tokenize({.data = {set}, .context = 64}, TokenizedCorpus::Split::all_held_out).held_out_tokens(),
           3 * 64);
  QCOMPARE(fixture.tokenize({.data = {set}, .held_out = {set}, .context = 64}).training_tokens(), 200 * 64);
  const TokenizedCorpus other =
      fixture.tokenize({.data = {set}, .held_out = {fixture.file("own.txt", made_up_text(100))}, .context = 64});
  QCOMPARE(other.training_tokens(), 200 * 64);
  QCOMPARE(other.held_out_tokens(), 100);

  fixture.file("all/set/data/test-00000-of-00001.jsonl", R"({"question": "Unanswered?"})");
  QVERIFY(fixture.tokenize({.data = {set}, .context = 64}).held_out_tokens() > 3 * int64_t{64});

  const Json lists = {{"test", Json::array({made_up_text(70)})}, {"train", Json::array({made_up_text(9000)})}};
  const TokenizedCorpus wrapped =
      fixture.tokenize({.data = {fixture.file("lists.json", to_text(lists))}, .context = 64});
  QCOMPARE(wrapped.training_tokens(), 9000);
  QCOMPARE(wrapped.held_out_tokens(), 70);
}

void TestRecordSemantics::a_folder_of_stories_is_no_data_set() {
  const CorpusFixture fixture;
  for (const std::string name : {"the-last-train.txt", "a test of courage.txt", "README.md", "train.py", "test/a.py"}) {
    fixture.file("stories/" + name, "About " + name);
  }
  const CorpusReport report = check_corpus({.data = {fixture.path("stories")}});
  QCOMPARE(report.kept, 5);
  QVERIFY(!has_findings(report));
}

#endif

QTEST_GUILESS_MAIN(TestRecordSemantics)
#include "test_record_semantics.moc"
