// export, eval and generate.
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "app/cli/commands.h"
#include "app/cli/draft_arguments.h"
#include "app/cli/stage_bar.h"
#include "core/base/json.h"
#include "core/corpus/report_text.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/export_project.h"
#include "core/owner/models/model_tools.h"
#include "core/owner/project/project_folder.h"
#include "core/platform/tested_device.h"
#include "core/tensors/router.h"

namespace lullwork {
namespace {

constexpr const char* round_help =
    "Of a project: best (by held-out loss), last, or a round's number, with 0 for the start";
constexpr const char* expert_help = "Of experts: this one alone, as lullwork status numbers them";

void say_if_not_last(const Path& folder, const RoundChoice& choice) {
  if (!std::holds_alternative<BestRound>(choice)) return;
  const ProjectFolder project(folder);
  const int64_t best = project.round_of(choice);
  if (const int64_t last = project.round_of(LastRound{}); best != last) {
    std::cerr << formatted("Using round {}{}, which has the lowest held-out loss. --round last gives round {}.\n", best,
                           best == 0 ? " (the model before any training)" : "", last);
  }
}

struct ExportArguments : CommonArguments {
  std::string folder;
  std::string target;
  std::string format;
  std::string round = "best";
  std::optional<int64_t> expert;
};

struct ModelArguments : CommonArguments {
  ModelChoice choice;
  std::string round = "best";
  std::string device = "auto";
  std::optional<int64_t> threads;

  // The round that a project's model comes from is said on standard error, unless it is the last.
  ModelChoice model() const {
    ModelChoice chosen = choice;
    chosen.round = parse_round_choice(round);
    if (ProjectFolder::is_project(chosen.model)) say_if_not_last(chosen.model, chosen.round);
    return chosen;
  }

  TrainerOptions trainer() const {
    return find_tested_device(device, {.threads = static_cast<int>(threads.value_or(0))}, log_to_stderr).options;
  }
};

struct EvalArguments : ModelArguments {
  std::vector<std::string> data;
  std::optional<int64_t> context;
  bool exact_match = false;
  ReadOptions reading;
};

struct GenerateArguments : ModelArguments {
  Sampling sampling;
  std::optional<int64_t> max_tokens = Sampling().max_tokens;
  std::optional<double> temperature = Sampling().temperature;
  std::optional<int64_t> seed;
};

void export_command(const ExportArguments& arguments) {
  // Ctrl-C then waits for the export, rather than leaving half of it.
  stop_on_signal();
  const std::map<std::string, std::pair<ExportFormat, const char*>> formats = {
      {"hf", {ExportFormat::hugging_face, "transformers"}},
      {"peft", {ExportFormat::peft, "PEFT"}},
      {"gguf", {ExportFormat::gguf, "llama.cpp"}}};
  const std::string implied = lower_case(arguments.target).ends_with(".gguf") ? "gguf" : "hf";
  const std::string name = arguments.format.empty() ? implied : arguments.format;
  const auto [format, reader] = formats.at(name);
  const RoundChoice choice = parse_round_choice(arguments.round);
  say_if_not_last(arguments.folder, choice);
  const int64_t round = export_project(arguments.folder, arguments.target, format, choice, {}, arguments.expert);
  const bool all_experts = has_experts(arguments.target);
  const char* const key = format == ExportFormat::gguf ? "file" : "folder";
  std::cout << (arguments.json ? to_text({{key, arguments.target}, {"format", name}, {"round", round}})
                               : formatted("Wrote round {} to {}, which {} loads as it is.", round, arguments.target,
                                           all_experts ? "Lullwork" : reader))
            << '\n';
}

void eval_command(const EvalArguments& arguments) {
  const TrainerOptions trainer = arguments.trainer();
  StageBar bar;
  const Evaluation result = OpenModel(arguments.model(), bar.watch())
                                .evaluate({arguments.data.begin(), arguments.data.end()}, arguments.context, trainer,
                                          arguments.exact_match, arguments.reading);
  bar.clear();
  if (has_remarks(result.report)) std::cerr << describe(result.report);
  const double bits = bits_per_byte(result.loss, result.bytes_per_token);
  Json json = {{"loss", result.loss}, {"tokens", result.tokens}, {"bits_per_byte", bits}};
  std::string text = formatted("Loss {:.4f} nats a token ({:.4f} bits a byte) over {} tokens.", result.loss, bits,
                               with_commas(result.tokens));
  if (result.exact_match) {
    json["exact_match"] = *result.exact_match;
    text += formatted(" It would write {:.1f}% of the answers exactly.", 100 * *result.exact_match);
  }
  if (result.least_load) {
    json["least_load"] = *result.least_load;
    text += formatted(" The least used expert got {:.1f}% of its layer's choices.", 100 * *result.least_load);
  }
  std::cout << (arguments.json ? to_text(json) : text) << '\n';
}

void generate_command(const GenerateArguments& arguments) {
  const TrainerOptions trainer = arguments.trainer();
  Sampling sampling = arguments.sampling;
  sampling.max_tokens = arguments.max_tokens.value_or(sampling.max_tokens);
  sampling.temperature = arguments.temperature.value_or(sampling.temperature);
  sampling.seed = arguments.seed.value_or(std::random_device()());
  StageBar bar;
  const Writing writing = OpenModel(arguments.model(), bar.watch()).generate(sampling, trainer);
  bar.clear();
  Json json = {{"prompt", sampling.prompt}, {"text", writing.bytes}, {"ids", writing.ids}, {"seed", sampling.seed}};
  for (const auto& [expert, weight] : writing.experts)
    json["experts"].push_back({{"expert", expert}, {"weight", weight}});
  std::cout << (arguments.json ? to_text(json) : printable((sampling.chat ? "" : sampling.prompt) + writing.bytes))
            << '\n';
}

void declare_export(CommandOptions& command, ExportArguments& arguments) {
  command.text("DIR", arguments.folder, "The project folder").required();
  command.text("OUT", arguments.target, "The new folder, or the new file for GGUF").required();
  command.choice("--format", arguments.format, {"hf", "peft", "gguf"},
                 "A Hugging Face folder, a PEFT adapter, or GGUF (default: hf, unless OUT ends in .gguf)");
  command.text("--round ROUND", arguments.round, round_help);
  command.number("--expert N", arguments.expert, 1, max_experts, expert_help);
}

void declare_model(CommandOptions& command, ModelArguments& arguments) {
  command.text("MODEL", arguments.choice.model, "A project folder, a Hugging Face folder or a hub name").required();
  command.text("--round ROUND", arguments.round, round_help);
  command.number("--expert N", arguments.choice.expert, 1, max_experts, expert_help);
  command.number("--top-k K", arguments.choice.top_k, 1, max_top_k, "Of experts: how many predict each token")
      .excludes("--expert");
  command.text("--chat-template NAME", arguments.choice.chat_template, chat_template_help);
  command.text("--device", arguments.device, device_help);
  command.number("--threads N", arguments.threads, 1, 1024, "CPU threads (default: all cores)");
}

void declare_eval(CommandOptions& command, EvalArguments& arguments) {
  command.texts("--data PATH", arguments.data, "Files and folders, as for init").required();
  declare_read_options(command, arguments.reading);
  command.number("--context N", arguments.context, 2, 1 << 17,
                 "Tokens in a row (default: the project's, or else 1,024 at most)");
  command.flag("--exact-match", arguments.exact_match, "Also count the answers that the model would write exactly");
  declare_model(command, arguments);
}

void declare_generate(CommandOptions& command, GenerateArguments& arguments) {
  command.text("--prompt TEXT", arguments.sampling.prompt, "The text to continue").required();
  command.flag("--chat", arguments.sampling.chat, "Answer the prompt as a user's message");
  command.number("--max-tokens N", arguments.max_tokens, 1, max_generated_tokens, "How much to write at most");
  command.number("--temperature T", arguments.temperature, 0, 100, "0 always takes the likeliest token");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX, "Makes the text repeatable");
  declare_model(command, arguments);
}

}  // namespace

void add_model_commands(CommandLine& line) {
  line.add("export", "Write a project's model for transformers, PEFT or llama.cpp",
           "export poems poems.gguf --format gguf", export_command, declare_export);
  line.add("eval", "Measure a model's loss on data", "eval poems --data unseen.txt", eval_command, declare_eval);
  line.add("generate", "Let a model continue a prompt", "generate poems --prompt 'The moon '", generate_command,
           declare_generate);
}

}  // namespace lullwork
