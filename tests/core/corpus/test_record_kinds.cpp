// Tests the records that are more than a text or a plain conversation: tool use, preference pairs and questions.
#include "core/corpus/check_corpus.h"
#include "core/corpus/prompts.h"
#include "core/corpus/questions.h"
#include "core/corpus/report_text.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/core/corpus/reading.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestRecordKinds : public QObject {
  Q_OBJECT

 private slots:
  void every_spelling_of_tool_use_gives_the_same_conversation();
  void calls_are_scored_and_results_are_not();
  void a_prompt_keeps_its_tools_when_it_is_stored();
  void every_spelling_of_a_pair_gives_the_same_two_answers();
  void both_answers_of_a_pair_lie_in_one_row();
  void every_spelling_of_a_question_gives_the_same_choices();
  void sources_supply_rows_by_their_weights();
  void added_rows_take_their_share_and_no_row_is_lost();
};

// moc cannot read raw strings.
#ifndef Q_MOC_RUN

namespace {

constexpr const char* tide_tools = R"([{"type":"function","function":{"name":"tide","parameters":{"type":"object"}}}])";
constexpr const char* tide_in_openai_form = R"({"tools": [{"type": "function", "function": {"name": "tide",
    "parameters": {"type": "object"}}}], "messages": [{"role": "user", "content": "Q"}, {"role": "assistant",
    "content": null, "tool_calls": [{"function": {"name": "tide", "arguments": "{\"port\": \"Wick\", \"day\": 1}"}}]},
    {"role": "tool", "content": "06:10"}, {"role": "assistant", "content": "A"}]})";

std::string pair_in(const std::string& bytes) {
  ReadResult read = records_in_bytes(bytes, "data", false, {.reads_preferences = true});
  if (!read.kept.empty()) read.kept.push_back({.messages = read.kept.front().rejected});
  return read.summary();
}

std::string question_in(const std::string& bytes) {
  const ReadResult read = records_in_bytes(bytes, "data", false, {.reads_choices = true});
  if (read.kept.empty()) return read.summary();
  const Record& record = read.kept.front();
  return formatted("{} {} {}", record.text, joined(record.choices, "/"), record.correct_choice);
}

}  // namespace

void TestRecordKinds::every_spelling_of_tool_use_gives_the_same_conversation() {
  Conversation expected = {{"user", "Q"},
                           {.role = "assistant", .tool_calls = {{"tide", R"({"port":"Wick","day":1})"}}},
                           {"tool", "06:10"},
                           {"assistant", "A"}};
  expected.tools = tide_tools;
  for (const char* const record :
       {tide_in_openai_form,
        R"({"tools": "[{\"name\": \"tide\", \"parameters\": {\"type\": \"object\"}}]", "conversations": [
           {"from": "human", "value": "Q"}, {"from": "function_call", "value":
           "{\"name\": \"tide\", \"arguments\": {\"port\": \"Wick\", \"day\": 1}}"},
           {"from": "observation", "value": "06:10"}, {"from": "gpt", "value": "A"}]})",
        R"({"functions": [{"name": "tide", "parameters": {"type": "object"}}], "messages": [{"role": "user",
           "content": "Q"}, {"role": "assistant", "function_call": {"name": "tide", "arguments": {"port": "Wick",
           "day": 1}}}, {"role": "function", "content": "06:10"}, {"role": "assistant", "content": "A"}]})"}) {
    const ReadResult read = records_in_bytes(record);
    QVERIFY2(read.kept.size() == 1, read.summary().c_str());
    QCOMPARE(conversation_to_json(read.kept.front().messages), conversation_to_json(expected));
  }
}

void TestRecordKinds::calls_are_scored_and_results_are_not() {
  const CorpusFixture fixture;
  const Path file = fixture.file("tools.json", tide_in_openai_form);
  std::string scored;
  for (const SampleSpan& span : check_corpus({.data = {file}, .tokenizer = SmallTokenizer().load("chatml")}).sample)
    scored += span.scored ? span.text : "";
  QCOMPARE(scored,
           "<tool_call>\n"
           R"({"name": "tide", "arguments": {"port": "Wick", "day": 1}})"
           "\n</tool_call><|im_end|>A<|im_end|>");
  // A template that would leave the call out must not teach the answer without it.
  SmallTokenizer without_tools;
  without_tools.config["chat_template"] = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}";
  const CorpusReport report = check_corpus({.data = {file}, .tokenizer = without_tools.load()});
  QCOMPARE(report.kept, 0);
  VERIFY_CONTAINS(describe(report), "no place for tool calls");
}

void TestRecordKinds::a_prompt_keeps_its_tools_when_it_is_stored() {
  const CorpusFixture fixture;
  Conversation messages = records_in_bytes(tide_in_openai_form).kept.at(0).messages;
  messages.push_back({"user", "And tomorrow?"});
  const std::vector<Prompt> prompts = {{{messages, "Later"}, {1, 2}}};
  const Hash stored = write_prompts(prompts, 0, fixture.blobs()).at(0).records;
  const PromptRecord record = decode_prompt_records(fixture.blobs().read_verified(stored)).at(0);
  QCOMPARE(conversation_to_json(record.messages), conversation_to_json(messages));
  QCOMPARE(record.reference, "Later");
}

void TestRecordKinds::every_spelling_of_a_pair_gives_the_same_two_answers() {
  for (const char* const record :
       {R"({"prompt": "Q", "chosen": "A", "rejected": "B"})", "Question,Chosen,Rejected\r\nQ,A,B\r\n",
        R"({"query": "Q", "response": "A", "rejected_response": "B"})",
        R"({"chosen": "\n\nHuman: Q\n\nAssistant: A", "rejected": "\n\nHuman: Q\n\nAssistant: B"})",
        R"({"prompt": [{"role": "user", "content": "Q"}], "chosen": [{"role": "assistant", "content": "A"}],
            "rejected": [{"role": "assistant", "content": "B"}]})",
        R"({"prompt": "Q", "chosen": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}],
            "rejected": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "B"}]})"})
    QCOMPARE(pair_in(record), "user: Q / assistant: A | user: Q / assistant: B");
  QCOMPARE(pair_in(R"({"prompt": "Q", "chosen": "A", "rejected": "A"})"), "1: pair whose answers are the same");
  QVERIFY(records_in_bytes(chat_line("Q", "A"), "data", false, {.reads_preferences = true}).kept.empty());
}

void TestRecordKinds::both_answers_of_a_pair_lie_in_one_row() {
  const CorpusFixture fixture;
  std::string lines;
  for (size_t i = 0; i < 100; ++i)
    lines +=
        to_text({{"prompt", std::to_string(i)}, {"chosen", std::string(1 + (i % 9), 'c')}, {"rejected", "r"}}) + "\n";
  const TokenizedCorpus corpus = fixture.tokenize(
      {.data = {fixture.file("pairs.jsonl", lines)}, .context = 128, .read_options = {.reads_preferences = true}});
  const ShardConfig config{{.vocabulary = 256, .context = 128}, 20'000, 8};
  for (const TokenRow& row : fixture.rows_of(corpus.write_training(config, fixture.blobs()))) {
    std::string answers;
    for (const Token& token : row) {
      const auto letter = static_cast<char>(token.id);
      if (token.scored && (letter == 'c' || letter == 'r') && !answers.ends_with(letter)) answers += letter;
    }
    QCOMPARE(answers, repeated("cr", std::max<size_t>(1, answers.size() / 2)));
  }
}

void TestRecordKinds::every_spelling_of_a_question_gives_the_same_choices() {
  for (const char* const record :
       {R"({"question": "Q", "choices": ["x", "y"], "answer": 1})",
        R"({"question": "Q", "options": ["x", "y"], "answer": "B"})",
        R"({"question": "Q", "choices": ["x", "y"], "answer": "y"})",
        R"({"question": "Q", "choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"})",
        "question,choices,answer\nQ,\"['x', 'y']\",1\n"})
    QCOMPARE(question_in(record), "Question: Q\nAnswer: x/y 1");
  QCOMPARE(question_in(R"({"ctx": "He", "endings": ["x", "y"], "label": "0"})"), "He x/y 0");
  QCOMPARE(question_in(R"({"question": "Q", "choices": ["1", "2"], "answer": "1"})"),
           "1: answer that could mean two choices");
  QCOMPARE(question_in(R"({"question": "Q", "choices": ["x", "y"], "answer": 2})"),
           "1: answer that is none of the choices");
  const CorpusFixture fixture;
  VERIFY_FAILS(read_questions({fixture.file("chats.jsonl", chat_line("Q", "A"))}, {}, 5), "line 1: no choices");
}

void TestRecordKinds::sources_supply_rows_by_their_weights() {
  const CorpusFixture fixture;
  const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.file("small.txt", random_letters(4000, 1, 'A')),
                                                            fixture.file("large.txt", random_letters(40'000, 2))},
                                                   .context = 16,
                                                   .weights = {3, 1}});
  const ShardConfig config{{.vocabulary = 256, .context = 16}, 32'000, 50};
  const std::vector<TokenRow> rows = fixture.rows_of(corpus.write_training(config, fixture.blobs()));
  for (const int64_t count : {400, 2000}) {
    const auto small =
        std::count_if(rows.begin(), rows.begin() + count, [](const TokenRow& row) { return row[8].id < 'a'; });
    QCOMPARE_LT(std::abs((static_cast<double>(small) / static_cast<double>(count)) - 0.75), 0.05);
  }
  QCOMPARE(corpus.write_held_out_by_path(config.model, fixture.blobs()).size(), 2U);
}

void TestRecordKinds::added_rows_take_their_share_and_no_row_is_lost() {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const auto draw = [&](uint64_t limit) { return static_cast<int64_t>(1 + random.below(limit)); };
    const Rows earlier = {{Hash("a"), 0, draw(300)}, {Hash("b"), 0, draw(300)}};
    const Rows added = {{Hash("c"), 0, draw(300)}};
    const int64_t position = draw(5000);
    const double share = static_cast<double>(draw(9)) / 10;
    const Rows cycle = blend_from(position, earlier, added, share, draw(5));
    Rows ahead;
    append_rows(ahead, cycle, position, row_count(cycle));
    QVERIFY(ahead.front().shard == Hash("c") && ahead.front().first == 0);
    std::set<std::pair<Hash, int64_t>> seen;
    double from_added = 0;
    for (const RowRange& range : ahead) {
      for (int64_t row = 0; row < range.count; ++row) seen.emplace(range.shard, range.first + row);
      from_added += range.shard == Hash("c") ? static_cast<double>(range.count) : 0;
    }
    QCOMPARE(std::ssize(seen), row_count(earlier) + row_count(added));
    QCOMPARE_LT(std::abs((from_added / static_cast<double>(row_count(cycle))) - share), 0.05);
  }
}

#endif

QTEST_GUILESS_MAIN(TestRecordKinds)
#include "test_record_kinds.moc"
