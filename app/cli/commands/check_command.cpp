// The command `check` reports what `init` would make of an owner's files.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/corpus_report_json.h"
#include "app/cli/output/progress_bar.h"
#include "app/cli/output/stage_bar.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/process/this_process.h"
#include "core/corpus/check_corpus.h"
#include "core/corpus/report_text.h"
#include "core/models/recipes/presets.h"
#include "core/owner/create/prompt_preparation.h"
#include "core/owner/models/model_tokenizer.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {

constexpr int64_t max_checked_context = 1 << 20;
constexpr int64_t max_checked_rewards = 2000;

struct CheckArguments : CommonArguments {
  std::vector<std::string> paths;
  bool dump = false;
  std::string model;
  std::string chat_template;
  std::optional<int64_t> context;
  ReadOptions read_options;
  bool prompts = false;
  Overrides reward;

  bool reads_prompts() const { return prompts || !reward.empty(); }
};

// Returns the context length that `init` would choose for this model, or zero if that cannot be known yet.
int64_t default_context_for(const std::string& model, const CorpusSource& source, const std::stop_token& stop) {
  if (const std::optional<std::string> preset = preset_named(model)) {
    // The length in tokens is unknown until a preset's own tokenizer has been learnt.
    const ModelShape shape = find_preset(*preset).shape;
    return shape.vocabulary > source.tokenizer.size() ? 0 : shape.context;
  }
  if (ProjectFolder::is_project(model)) return ProjectFolder(model).settings().model.context;
  ModelShape shape;
  try {
    shape = find_pretrained(model, {.stop = stop}).shape;
  } catch (const Error&) {
    // Lullwork cannot train this model, but its tokenizer can still count tokens.
    return 0;
  }
  FineTuningFacts facts;
  const CorpusReport sample = estimate_corpus(source, stop);
  take_data_facts(facts, sample, sample.tokens);
  return fine_tuning_context(shape, facts);
}

CorpusSource source_for(const CheckArguments& arguments, const std::stop_token& stop) {
  StageBar bar;
  const CreationMonitor monitor{bar.monitor().progress, stop};
  CorpusSource source{.data = local_paths(find_data({arguments.paths.begin(), arguments.paths.end()}, {}, monitor)),
                      .read_options = arguments.read_options};
  const std::string& model = arguments.model;
  if (!model.empty() && !preset_named(model)) {
    source.tokenizer = tokenizer_named(model, arguments.chat_template, monitor.download_monitor());
  } else if (!arguments.chat_template.empty()) {
    fail<UsageError>("--chat-template needs a --model that has a tokenizer. Bytes always use the plain template.");
  }
  if (arguments.context) {
    source.context = *arguments.context;
  } else if (!model.empty() && !arguments.reads_prompts()) {
    source.context = default_context_for(model, source, stop);
  }
  return source;
}

// A long document is printed piece by piece, so that it is never in memory whole.
void dump_record(const Record& record, bool& in_document) {
  if (record.messages.empty()) {
    const std::string quoted = to_text(Json(record.text));
    std::cout << (in_document ? "" : R"({"text":")") << std::string_view(quoted).substr(1, quoted.size() - 2)
              << (record.continues ? "" : "\"}\n");
    in_document = record.continues;
  } else if (record.rejected.empty()) {
    std::cout << conversation_to_json(record.messages) << '\n';
  } else {
    std::cout << R"({"chosen":)" << messages_as_json(record.messages) << R"(,"rejected":)"
              << messages_as_json(record.rejected) << "}\n";
  }
  if (!std::cout) fail("Cannot write to standard output.");
}

void check_prompts(const CheckArguments& arguments, const CorpusSource& source, const std::stop_token& stop) {
  const PromptSet set = read_prompts(source, {}, {.stop = stop});
  const PromptFacts facts = prompt_facts_of(set, source.tokenizer);
  RewardSettings settings{.rules = default_reward_rules({.prompts = facts}, arguments.reward)};
  for (const auto& [key, value] : arguments.reward) find_setting(reward_settings(settings), key).set_from_text(value);
  validate(settings);
  // The rule length needs a limit, which is here the length that nearly all the data's answers fit.
  const RewardCheck check = check_reward(settings, set.training, source.tokenizer,
                                         std::max<int64_t>(1, facts.reference_tokens), max_checked_rewards);
  Json json = report_to_json(set.report);
  json["reward"] = reward_check_to_json(check);
  const std::string no_reward =
      "No reward suits the data's answers. Name one with --reward if the project needs one.\n";
  std::cout << (arguments.json ? to_text(json) + "\n"
                               : describe_prompts(set.report) + (check.rules.empty() ? no_reward : describe(check)));
}

void check_command(const CheckArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const CorpusSource source = source_for(arguments, stop);
  if (arguments.reads_prompts()) return check_prompts(arguments, source, stop);
  CorpusReport report;
  if (arguments.dump) {
    bool in_document = false;
    report = check_corpus(source, {.stop = stop}, [&](const Record& record) { dump_record(record, in_document); });
    std::cerr << describe(report);
  } else {
    {
      ProgressBar bar;
      report = check_corpus(source, {[&](double done) { bar.show(done, "checked"); }, stop});
    }
    std::cout << (arguments.json ? to_text(report_to_json(report)) + "\n" : describe(report) + describe_sample(report));
  }
  if (report.kept == 0) fail("No record was kept, so there is nothing to train on.");
}

}  // namespace

void add_check_command(CommandLine& line) {
  line.add(
      "check", "Report what training would keep and drop from your files, without making a project.",
      "check chats.jsonl --model HuggingFaceTB/SmolLM2-135M-Instruct --context 512", check_command,
      [](CommandOptions& command, CheckArguments& arguments) {
        command
            .texts("PATH", arguments.paths, "Check these files, folders and hf:// data sets of text or conversations.")
            .required();
        command.flag("--dump", arguments.dump, "Print each record that is kept as a line of JSON.").excludes("--json");
        command.text(
            "--model MODEL", arguments.model,
            "Count tokens with the tokenizer of this project, Hugging Face folder or hub name. A preset counts bytes.");
        declare_chat_template(command, arguments.chat_template);
        command.number("--context N", arguments.context, 1, max_checked_context,
                       "Shorten or drop conversations of more tokens than this. The default is the context that init "
                       "would give --model.");
        declare_read_options(command, arguments.read_options);
        command
            .flag("--prompts", arguments.prompts,
                  "Read the files as prompts, as the methods generate and grpo do, and try the reward on their own "
                  "answers. Naming a reward implies this.")
            .excludes("--dump");
        declare_reward(command, arguments.reward);
        command
            .flag("--pairs", arguments.read_options.reads_preferences,
                  "Read the files as pairs of a chosen and a rejected answer, as the method dpo does.")
            .excludes("--prompts");
      });
}

}  // namespace lullwork
