// Tests the built-in rewards on answers as models write them, and an owner's reward program as a real process.
#include <nlohmann/json.hpp>

#include "core/rewards/reward_check.h"
#include "core/rewards/rollout_grader.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

double reward_for(const RewardSettings& settings, const std::string& reference, const Answer& answer) {
  return Reward(settings, {}, log_nowhere).grade({.reference = reference}, answer).reward;
}

bool passes(const std::string& rule, const std::string& reference, const std::string& answer,
            const std::string& pattern = "") {
  return reward_for({parse_reward_rules(rule), pattern}, reference, {answer}) == 1;
}

std::vector<Prompt> prompts_with(const std::vector<std::string>& references) {
  std::vector<Prompt> prompts;
  prompts.reserve(references.size());
  for (const std::string& reference : references)
    prompts.push_back({{{{"user", formatted("Question {}", prompts.size())}}, reference}, {1, 2}});
  return prompts;
}

struct Program {
  explicit Program(const std::string& script) {
    write_file(scratch.path() / "my reward", "#!/bin/sh\n" + script);
    std::filesystem::permissions(scratch.path() / "my reward", std::filesystem::perms::owner_all);
  }
  double score(const std::string& answer) { return reward.grade({{{"user", "Why?"}}, "So."}, {answer}).reward; }

  ScratchFolder scratch;
  std::string log;
  Reward reward{{.rules = {{RewardRule::program}}, .program = "my reward", .program_seconds = 1},
                scratch.path(),
                [this](const std::string& line) { log += line; }};
};

}  // namespace

class TestRewards : public QObject {
  Q_OBJECT

 private slots:
  void the_final_number_counts_however_it_is_written() {
    const std::string reference = "He pays 2 * 625.25 = <<2*625.25=1250.5>>1250.5\n#### 1,250.5";
    for (const char* const answer :
         {"1250.5", "So 3 of them cost $1,250.50.", "#### 1250.5\nThat is 7 more.", R"(\boxed{1250.5} in 3 days)",
          R"(\boxed{\frac{2501}{2}})", R"(\boxed{\$1,250.5\text{ a year}})", "<think>12</think>It is 2501/2"})
      QVERIFY2(passes("number", reference, answer), answer);
    for (const char* const answer : {"", "No idea.", "1250.5 or 7", "-1250.5", "11250.5", R"(\boxed{7} 1250.5)",
                                     "<think>1250.5</think>Who knows?"})
      QVERIFY2(!passes("number", reference, answer), answer);
    QVERIFY(passes("number", "5", "It takes 3-5"));
    QVERIFY(passes("number", "1.5E+13", "15,000,000,000,000") && passes("number", "1e-05", "0.00001"));
    QVERIFY(!passes("number", "2E+00", "0") && !passes("number", "0", "1e999"));
    QVERIFY(passes("number", "-5", "x = \u22125"));
    QVERIFY(passes("number", "12", "#### 1. Add them\nThe sum is 12"));
    QVERIFY(passes("number", R"(\boxed{x^{2} + 1})", R"(\boxed{x^{2}+1})"));
    QVERIFY(!passes("number", "12345678901234567890", "12345678901234567891"));
    QVERIFY(!passes("number", "none", "none"));
  }

  void a_choice_is_told_from_a_word() {
    for (const char* const answer : {"A", "(A) Paris", "**A.** Paris", "The answer is A.", "Answer: A", R"(\boxed{A})"})
      QVERIFY2(passes("choice", "A", answer), answer);
    for (const char* const answer : {"B", "A city in France", "The answer is A city", "A. No, the answer is B", ""})
      QVERIFY2(!passes("choice", "A", answer), answer);
  }

  void text_patterns_and_json_are_checked() {
    QVERIFY(passes("exact", "Paris\n", " Paris "));
    QVERIFY(!passes("exact", "Paris", "Paris, I think") && !passes("exact", "", ""));
    QVERIFY(passes("pattern", "", "Dear Zoë,", R"(^Dear \pL+,)") && !passes("pattern", "", "Hi", "^Dear"));
    for (const char* const reference : {"<a>7</a>", "7"}) {
      QVERIFY(passes("pattern", reference, "<a>6</a> no, <a> 7 </a>", "<a>(.*?)</a>"));
      QVERIFY(!passes("pattern", reference, "<a>7</a> no, <a>6</a>", "<a>(.*?)</a>"));
    }
    // This pattern would take years on this answer.
    QVERIFY(!passes("pattern", "", std::string(200, 'a') + "!", "^(?:a+)+$"));
    QVERIFY(passes("json", "", R"( {"a": [1]} )"));
    for (const char* const answer : {"7", R"({"a": })", "{} and more"}) QVERIFY2(!passes("json", "", answer), answer);
  }

  void rules_are_weighted_and_an_unfinished_answer_earns_nothing() {
    const RewardSettings settings{parse_reward_rules("Number, length=0.2")};
    QCOMPARE(reward_rules_text(settings.rules), "number, length=0.2");
    QCOMPARE(reward_for(settings, "7", {"7", 0.25}), 1.15);
    QCOMPARE(reward_for(settings, "7", {"8", 0.5}), 0.1);
    QCOMPARE(reward_for(settings, "7", {"7", 1, true}), 0);
  }

  void a_bad_reward_is_refused_with_its_cause() {
    VERIFY_FAILS(parse_reward_rules("numbers"), "Choose from: number, exact");
    VERIFY_FAILS(parse_reward_rules("json,json"), "named twice");
    VERIFY_FAILS(parse_reward_rules("json=much"), "The weight of json");
    VERIFY_FAILS(validate(RewardSettings{{{RewardRule::pattern}}}), "needs a pattern");
    VERIFY_FAILS(validate(RewardSettings{{{RewardRule::json}}, "a"}), "do not include pattern");
    VERIFY_FAILS(validate(RewardSettings{{{RewardRule::pattern}}, "(a"}), "parenthesis");
  }

  void the_rule_follows_from_the_references_and_is_tried_on_them() {
    const auto suggested = [](const std::string& reference) {
      return reward_rules_text(suggested_rules(prompts_with({reference})));
    };
    QCOMPARE(suggested("Add them.\n#### 72"), "number");
    QCOMPARE(suggested("C"), "choice");
    QCOMPARE(suggested("Paris"), "exact");
    QCOMPARE(suggested(std::string(200, 'x')), "none");
    QCOMPARE(suggested(""), "none");

    const RewardCheck check =
        check_reward({{{RewardRule::number}}}, prompts_with({"1", "1", "2", "many"}), Tokenizer::of_bytes(), 100, 100);
    QCOMPARE(check.correct, 3);
    QCOMPARE(check.rules.at(0).own, 0.75);
    QCOMPARE(check.rules.at(0).other, 0.25);
    VERIFY_CONTAINS(describe(check), "many");
  }

  void a_program_gets_each_answer_as_one_line_of_json() {
    Program program(R"(while read -r line; do printf '%s\n' "$line" >"$0.seen"; echo '{"reward": 0.5}'; done)");
    const std::string answer = "$(exit 1) \"two\"\nlines";
    QCOMPARE(program.score(answer), 0.5);
    const Json seen = Json::parse(read_file(program.scratch.path() / "my reward.seen"));
    QCOMPARE(seen.at("answer").get<std::string>(), answer);
    QCOMPARE(seen.at("reference").get<std::string>(), "So.");
    QCOMPARE(seen.at("messages").at(0).at("content").get<std::string>(), "Why?");
  }

  void an_answer_that_stops_the_program_scores_nothing_and_the_next_one_counts() {
    Program program(R"(while read -r line; do
      case $line in *hang*) read -r more ;; *crash*) exit 1 ;; *babble*) echo what ;; *) echo 2 ;; esac; done)");
    for (const char* const answer : {"hang", "crash", "babble"}) {
      QCOMPARE(program.score(answer), 0);
      QCOMPARE(program.score("fine"), 2);
    }
    for (const char* const cause : {"did not answer within 1 s", "ended without an answer", R"(It wrote "what")"})
      VERIFY_CONTAINS(program.log, cause);
  }

  void a_run_of_bad_answers_does_not_stop_a_program_that_works() {
    Program program(R"(while read -r line; do case $line in *crash*) exit 1 ;; *) echo 2 ;; esac; done)");
    for (int i = 0; i < 40; ++i) QCOMPARE(program.score("crash"), 0);
    QCOMPARE(program.score("fine"), 2);
  }

  void a_program_that_never_works_is_an_error() {
    Program program("exit 3");
    VERIFY_FAILS(for (int i = 0; i < 3; ++i) program.score("any"), "does not work");
  }

  void a_volunteer_can_forge_neither_a_reward_nor_a_prompt() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path() / "blobs");
    const Tokenizer tokenizer = Tokenizer::of_bytes();
    const PromptShard shard = write_prompts(prompts_with({"9", "1", "2"}), 0, blobs).at(0);
    const auto claim = [&](uint32_t digit) {
      std::vector<uint32_t> ids = {digit};
      if (!tokenizer.stop_tokens().empty()) ids.push_back(tokenizer.stop_tokens()[0]);
      return Rollout{77, ids, std::vector<float>(ids.size()), 5};
    };
    const Rollouts result{.groups = {{0, {9}, {claim('7'), claim('1')}}, {0, {9}, {claim('2'), claim('2')}}}};
    const RewardJob job{.rollouts = blobs.add(encode_rollouts(result)).hash,
                        .prompts = {{shard.prompts.shard, 1, 2}},
                        .first_number = 31,
                        .records = {shard.records},
                        .keeps = KeptRollouts::informative,
                        .sample_size = 3};
    const JobOutput output = RolloutGrader({{{RewardRule::number}}}, {}, log_nowhere, tokenizer, 8).run(job, blobs, {});
    QCOMPARE(output.scores.at("reward"), 3);
    const std::vector<RolloutGroup> kept = decode_rollouts(output.blobs.at("kept")).groups;
    QCOMPARE(kept.size(), 1U);
    QCOMPARE(kept[0].number, 31);
    QCOMPARE(kept[0].prompt, (std::vector<uint32_t>{1, 2}));
    for (const int64_t index : {0, 1}) {
      QCOMPARE(kept[0].rollouts.at(index).index, index);
      QCOMPARE(kept[0].rollouts.at(index).reward, static_cast<float>(index));
    }
    const std::vector<RolloutGroup> sample = decode_rollouts(output.blobs.at("sample")).groups;
    QCOMPARE(sample.size(), 3U);
    for (const RolloutGroup& group : sample) QCOMPARE(group.rollouts.at(0).reward, 0);
    // The two are deleted at different times, so they must never be the same blob.
    QVERIFY(decode_rollouts(output.blobs.at("sample")).origin != decode_rollouts(output.blobs.at("kept")).origin);
  }
};

QTEST_GUILESS_MAIN(TestRewards)
#include "test_rewards.moc"
