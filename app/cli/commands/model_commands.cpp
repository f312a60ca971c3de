// The commands `eval` and `generate` run a model on this PC.
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "app/cli/arguments/device_arguments.h"
#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/arguments/round_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"
#include "core/corpus/report_text.h"
#include "core/owner/models/model_runner.h"
#include "core/owner/project/project_folder.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

struct ModelArguments : RoundArguments {
  std::string model;
  std::string chat_template;
  std::optional<int64_t> top_k;
  DeviceArguments device;
};

struct EvalArguments : ModelArguments {
  std::vector<std::string> data;
  std::optional<int64_t> context;
  bool exact_match = false;
  ReadOptions read_options;
};

struct GenerateArguments : ModelArguments {
  SamplingOptions sampling;
  std::optional<int64_t> max_tokens = SamplingOptions().max_tokens;
  std::optional<double> temperature = SamplingOptions().temperature;
  std::optional<int64_t> seed;
};

ModelChoice choose_model(const ModelArguments& arguments) {
  const RoundChoice round = parse_round_choice(arguments.round);
  if (ProjectFolder::is_project(arguments.model)) report_best_round(arguments.model, round);
  return {arguments.model, round, arguments.chat_template, arguments.expert, arguments.top_k};
}

void eval_command(const EvalArguments& arguments) {
  const TrainerOptions trainer = arguments.device.tested_trainer();
  StageBar bar;
  const Evaluation result = ModelRunner(choose_model(arguments), trainer, bar.monitor())
                                .evaluate({arguments.data.begin(), arguments.data.end()}, arguments.context,
                                          arguments.exact_match, arguments.read_options);
  bar.clear();
  if (has_findings(result.report)) std::cerr << describe(result.report);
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

void generate_command(const GenerateArguments& arguments) {
  const TrainerOptions trainer = arguments.device.tested_trainer();
  SamplingOptions sampling = arguments.sampling;
  sampling.max_tokens = arguments.max_tokens.value_or(sampling.max_tokens);
  sampling.temperature = arguments.temperature.value_or(sampling.temperature);
  sampling.seed = arguments.seed.value_or(std::random_device()());
  StageBar bar;
  const Generation generation = ModelRunner(choose_model(arguments), trainer, bar.monitor()).generate(sampling);
  bar.clear();
  Json json = {
      {"prompt", sampling.prompt}, {"text", generation.bytes}, {"ids", generation.ids}, {"seed", sampling.seed}};
  for (const auto& [expert, weight] : generation.experts)
    json["experts"].push_back({{"expert", expert}, {"weight", weight}});
  print_result(arguments, json, printable((sampling.chat ? "" : sampling.prompt) + generation.bytes));
}

void declare_model(CommandOptions& command, ModelArguments& arguments) {
  command.text("MODEL", arguments.model, "Use the model of this project, Hugging Face folder or hub name.").required();
  arguments.declare_round(command);
  command
      .number("--top-k K", arguments.top_k, 1, max_top_k,
              "With a set of experts, mix this many of them for each token.")
      .excludes("--expert");
  declare_chat_template(command, arguments.chat_template);
  arguments.device.declare(command);
}

void declare_eval(CommandOptions& command, EvalArguments& arguments) {
  command
      .texts("--data PATH", arguments.data,
             "Measure the loss on these files and folders, in any format that init reads.")
      .required();
  declare_read_options(command, arguments.read_options);
  command.number(
      "--context N", arguments.context, 2, 1 << 17,
      "Cut the data into rows of this many tokens. The default is the project's context, or else 1,024 at most.");
  command.flag("--exact-match", arguments.exact_match, "Also count the answers that the model would write exactly.");
  declare_model(command, arguments);
}

void declare_generate(CommandOptions& command, GenerateArguments& arguments) {
  command.text("--prompt TEXT", arguments.sampling.prompt, "Continue this text.").required();
  command.flag("--chat", arguments.sampling.chat, "Treat the prompt as a user's message, and answer it.");
  command.number("--max-tokens N", arguments.max_tokens, 1, max_generated_tokens, "Write at most this many tokens.");
  command.number("--temperature T", arguments.temperature, 0, 100,
                 "Sample at this temperature. At 0 the model always takes the likeliest token.");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX,
                 "Seed the sampling with this number, so that the text can be repeated.");
  declare_model(command, arguments);
}

}  // namespace

void add_model_commands(CommandLine& line) {
  line.add("eval", "Measure a model's loss on data.", "eval poems --data unseen.txt", eval_command, declare_eval);
  line.add("generate", "Let a model continue a prompt.", "generate poems --prompt 'The moon '", generate_command,
           declare_generate);
}

}  // namespace lullwork
