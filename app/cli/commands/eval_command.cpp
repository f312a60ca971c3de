// The command `eval` measures a model on this PC: its loss on data, or how many questions it answers correctly.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/arguments/model_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"
#include "core/corpus/report_text.h"
#include "core/owner/evaluation/benchmark.h"

namespace lullwork {
namespace {

struct EvalArguments : ModelArguments {
  std::vector<std::string> data;
  std::optional<int64_t> context;
  bool exact_match = false;
  std::vector<std::string> choices;
  std::vector<std::string> prompts;
  std::optional<int64_t> limit;
  // The options that need no conversion are stored here.
  BenchmarkRequest request;
};

void print_pairs(const EvalArguments& arguments, double loss, double margin, double accuracy) {
  print_result(
      arguments, {{"loss", loss}, {"reward_margin", margin}, {"reward_accuracy", accuracy}},
      formatted("The DPO loss is {:.4f}. The reward margin is {:.4f}, and is positive for {:.1f}% of the pairs.", loss,
                margin, 100 * accuracy));
}

void measure_loss(const EvalArguments& arguments, const TrainerOptions& trainer) {
  StageBar bar;
  const CreationMonitor monitor = bar.monitor();
  const Evaluation result =
      ModelRunner(choose_model(arguments), trainer, monitor)
          .evaluate(local_paths(find_data({arguments.data.begin(), arguments.data.end()}, {}, monitor)),
                    arguments.context, arguments.exact_match, arguments.request.read_options);
  bar.clear();
  if (has_findings(result.report)) std::cerr << describe(result.report);
  if (result.reward_margin && result.reward_accuracy)
    return print_pairs(arguments, result.loss, *result.reward_margin, *result.reward_accuracy);
  const double bits = bits_per_byte(result.loss, result.bytes_per_token);
  Json json = {{"loss", result.loss}, {"tokens", result.tokens}, {"bits_per_byte", bits}};
  std::string text = formatted("The loss is {:.4f} nats a token ({:.4f} bits a byte) over {} tokens.", result.loss,
                               bits, with_commas(result.tokens));
  if (result.exact_match) {
    json["exact_match"] = *result.exact_match;
    text += formatted(" The model would write {:.1f}% of the answers exactly.", 100 * *result.exact_match);
  }
  if (result.min_expert_load) {
    json["least_load"] = *result.min_expert_load;
    text += formatted(" The least used expert got {:.1f}% of its layer's choices.", 100 * *result.min_expert_load);
  }
  print_result(arguments, json, text);
}

std::string result_text(const EvaluationResult& result) {
  std::string text = formatted("{}, {} questions, by {}:\n  Model  {}\n", result.data, with_commas(result.questions),
                               result.metric, as_accuracy(result.model));
  if (!result.base || !result.gain) return text;
  const char* verdict = "which may be chance";
  if (result.gain->low > 0) verdict = "so the model is better";
  if (result.gain->high < 0) verdict = "so the model is worse";
  return text + formatted("  Base   {}\n  Gain   {}, {}\n", as_accuracy(*result.base), as_gain(*result.gain), verdict);
}

void ask_questions(const EvalArguments& arguments, const TrainerOptions& trainer) {
  BenchmarkRequest request = arguments.request;
  request.model = choose_model(arguments);
  request.choices = {arguments.choices.begin(), arguments.choices.end()};
  request.prompts = {arguments.prompts.begin(), arguments.prompts.end()};
  request.limit = arguments.limit.value_or(request.limit);
  StageBar bar;
  const auto [results, notes] = run_benchmarks(request, trainer, bar.monitor());
  bar.clear();
  std::cerr << printable(notes);
  Json json = {{"results", Json::array()}};
  std::string text;
  for (const EvaluationResult& result : results) {
    json["results"].push_back(evaluation_to_json(result));
    text += result_text(result);
  }
  print_table(arguments, json, text + "The ranges are 95% confidence intervals.\n");
}

void eval_command(const EvalArguments& arguments) {
  if (arguments.data.empty() && arguments.choices.empty() && arguments.prompts.empty())
    fail<UsageError>("Say what to measure: the loss with --data, or accuracy with --choices or --prompts.");
  if (!arguments.request.reward.empty() && arguments.prompts.empty())
    fail<UsageError>("A reward scores the answers to --prompts. Name the data with that option.");
  const TrainerOptions trainer = arguments.device.tested_trainer();
  if (arguments.data.empty()) return ask_questions(arguments, trainer);
  measure_loss(arguments, trainer);
}

void declare_questions(CommandOptions& command, EvalArguments& arguments) {
  BenchmarkRequest& request = arguments.request;
  const auto only_for_questions = [](CommandOptions& option) -> CommandOptions& {
    return option.excludes("--data").excludes("--context").excludes("--exact-match").excludes("--pairs");
  };
  only_for_questions(
      command.texts("--choices PATH", arguments.choices,
                    "Ask these multiple-choice questions, and take the likeliest choice as the answer."));
  command.flag("--chat", request.as_chat, "Ask each multiple-choice question as a user's message.").excludes("--data");
  only_for_questions(command.texts("--prompts PATH", arguments.prompts,
                                   "Let the model answer these prompts, and check its answers by a reward."));
  declare_reward(command, request.reward);
  command
      .number("--max-tokens N", request.max_tokens, 1, max_generated_tokens,
              "Cut an answer off after this many tokens. The default is a project's own limit, or else at least 256.")
      .excludes("--data");
  command.count("--limit N", arguments.limit, 1, INT32_MAX, "Ask only the first N questions of each path.")
      .excludes("--data");
  command.text("--base MODEL", request.base, "Compare with this model. A project's default is its own round 0.")
      .excludes("--data");
  command.flag("--no-base", request.omits_base, "Compare with no other model, which takes half the time.")
      .excludes("--base");
}

void declare_eval(CommandOptions& command, EvalArguments& arguments) {
  command.texts("--data PATH", arguments.data, "Measure the loss on this data, in any format that init reads.");
  declare_read_options(command, arguments.request.read_options);
  command.number(
      "--context N", arguments.context, 2, 1 << 17,
      "Cut the data into rows of this many tokens. The default is the project's context, or else 1,024 at most.");
  command.flag("--exact-match", arguments.exact_match, "Also count the answers that the model would write exactly.");
  command
      .flag("--pairs", arguments.request.read_options.reads_preferences,
            "Read the data as pairs of a chosen and a rejected answer, and measure DPO's loss and reward margin.")
      .excludes("--exact-match");
  declare_questions(command, arguments);
  declare_model(command, arguments);
}

}  // namespace

void add_eval_command(CommandLine& line) {
  line.add("eval", "Measure a model's loss on data, or how many questions it answers correctly.",
           "eval helper --choices quiz.jsonl", eval_command, declare_eval);
}

}  // namespace lullwork
