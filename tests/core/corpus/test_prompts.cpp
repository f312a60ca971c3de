// Tests how an owner's files become prompts, and that their answers stay out of what volunteers get.
#include <nlohmann/json.hpp>

#include "core/corpus/prompts.h"
#include "core/corpus/report_text.h"
#include "core/tensors/files/rollouts.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

PromptSet read_from(const std::string& name, const std::string& content, const PromptOptions& options = {}) {
  const ScratchFolder scratch;
  write_file(scratch.path() / name, content);
  return read_prompts({.data = {scratch.path() / name}}, options);
}

// Returns each prompt's last message and its reference, as in "question=answer;".
std::string listed(const std::vector<Prompt>& prompts) {
  std::string text;
  for (const auto& [record, ids] : prompts) text += record.messages.back().content + "=" + record.reference + ";";
  return text;
}

std::string numbered_questions(int count) {
  std::string lines;
  for (int i = 0; i < count; ++i)
    lines += to_text({{"question", formatted("What follows {}?", i)}, {"answer", formatted("secret{}", i)}}) + "\n";
  return lines;
}

}  // namespace

class TestPrompts : public QObject {
  Q_OBJECT

 private slots:
  void prompts_come_with_or_without_answers_in_every_usual_layout() {
    const std::string messages = R"({"messages": [{"role": "system", "content": "Be brief."}, )"
                                 R"({"role": "user", "content": "Why?"}, {"role": "assistant", "content": "So."}]})"
                                 "\n"
                                 R"({"messages": [{"role": "user", "content": "How?"}]})";
    const PromptSet chats = read_from("a.jsonl", messages);
    QCOMPARE(listed(chats.training), "Why?=So.;How?=;");
    QCOMPARE(chats.training[0].record.messages.size(), 2U);
    QCOMPARE(listed(read_from("a.csv", "question,answer\r\nWhy?,So.\r\n1+1,2\r\n").training), "Why?=So.;1+1=2;");
    QCOMPARE(listed(read_from("a.jsonl", R"({"question": "1+1", "answer": 2})").training), "1+1=2;");
    QCOMPARE(listed(read_from("a.jsonl", R"({"prompt": "Why?"})").training), "Why?=;");
    QCOMPARE(listed(read_from("a.txt", "\xEF\xBB\xBFWhy?\r\n\r\nHow?").training), "Why?=;How?=;");
  }

  void what_is_dropped_is_reported_with_its_reason() {
    const std::string lines = "prompt,completion\nWhy?,So.\nWhy?,Thus.\nHow?,\n" + std::string(200, 'x') + ",Long.\n";
    const PromptSet set = read_from("a.csv", lines, {.max_tokens = 100, .needs_reference = true});
    QCOMPARE(listed(set.training), "Why?=So.;");
    for (const char* const reason : {"repeated prompt", "no answer for the reward", "prompt too long"})
      VERIFY_CONTAINS(describe_prompts(set.report), reason);
    VERIFY_FAILS(read_from("a.txt", "Why?\n", {.needs_reference = true}), "no prompt to answer");
  }

  void a_tenth_is_held_out_and_never_trained_on() {
    const PromptSet set = read_from("a.jsonl", numbered_questions(200), {.holds_out = true});
    QCOMPARE(set.training.size(), 180U);
    QCOMPARE(set.held_out.size(), 20U);
    for (const Prompt& prompt : set.held_out) QVERIFY(listed(set.training).find(listed({prompt})) == std::string::npos);
  }

  void a_shard_has_the_questions_and_only_the_records_have_the_answers() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path() / "blobs");
    const PromptSet set = read_from("a.jsonl", numbered_questions(150));
    int64_t number = 0;
    for (const PromptShard& shard : write_prompts(set.training, 0, blobs)) {
      const Rollouts prompts = decode_rollouts(blobs.read_verified(shard.prompts.shard));
      const std::vector<PromptRecord> records = decode_prompt_records(blobs.read_verified(shard.records));
      for (int64_t i = 0; i < shard.prompts.count; ++i, ++number) {
        const std::string text = Tokenizer::of_bytes().decode(prompts.groups.at(i).prompt);
        VERIFY_CONTAINS(text, formatted("What follows {}?", number));
        QVERIFY(text.find("secret") == std::string::npos);
        QCOMPARE(records.at(i).reference, formatted("secret{}", number));
      }
    }
    QCOMPARE(number, 150);
  }
};

QTEST_GUILESS_MAIN(TestPrompts)
#include "test_prompts.moc"
