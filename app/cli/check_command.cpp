// check: what init would make of an owner's files.
#include <algorithm>
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/progress_bar.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/this_process.h"
#include "core/corpus/report_text.h"
#include "core/models/presets.h"
#include "core/owner/model_tokenizer.h"
#include "core/owner/project_folder.h"

namespace lullwork {
namespace {

constexpr int64_t max_context = 1 << 20;

struct CheckArguments : CommonArguments {
  std::vector<std::string> paths;
  bool dump = false;
  std::string model;
  std::string chat_template;
  std::optional<int64_t> context;
};

CorpusSource source_for(const CheckArguments& arguments, const std::stop_token& stop) {
  CorpusSource source{.data = {arguments.paths.begin(), arguments.paths.end()}};
  const std::string& model = arguments.model;
  const bool is_preset = std::ranges::any_of(presets(), [&](const Preset& preset) { return preset.name == model; });
  if (!model.empty() && !is_preset) {
    if (ProjectFolder::is_project(model)) source.context = ProjectFolder(model).settings().model.context;
    source.tokenizer = tokenizer_named(model, arguments.chat_template, {.stop = stop});
  } else if (!arguments.chat_template.empty()) {
    fail<UsageError>("--chat-template needs a --model that has a tokenizer. Bytes always use the plain template.");
  }
  source.context = arguments.context.value_or(source.context);
  return source;
}

// A long document is printed piece by piece, so that it is never in memory whole.
void dump(const Record& record, bool& in_document) {
  if (record.messages.empty()) {
    const std::string quoted = to_text(Json(record.text));
    std::cout << (in_document ? "" : R"({"text":")") << std::string_view(quoted).substr(1, quoted.size() - 2)
              << (record.continues ? "" : "\"}\n");
    in_document = record.continues;
  } else {
    std::vector<std::string> messages;
    messages.reserve(record.messages.size());
    for (const Message& message : record.messages) {
      messages.push_back(
          formatted(R"({{"role":{},"content":{}}})", to_text(Json(message.role)), to_text(Json(message.content))));
    }
    std::cout << R"({"messages":[)" << joined(messages, ",") << "]}\n";
  }
  if (!std::cout) fail("Cannot write to standard output.");
}

Json report_json(const CorpusReport& report) {
  Json drops = Json::array();
  for (const DropCount& count : report.drops) {
    Json examples = Json::array();
    for (const Dropped& example : count.examples)
      examples.push_back({{"line", example.line}, {"detail", example.detail}});
    drops.push_back(
        {{"reason", count.reason}, {"file", count.file.string()}, {"count", count.count}, {"examples", examples}});
  }
  Json sample = Json::array();
  for (const SampleSpan& span : report.sample) sample.push_back({{"text", span.text}, {"scored", span.scored}});
  return {{"files", report.files},
          {"kept", report.kept},
          {"dropped", report.dropped},
          {"conversations", report.conversations},
          {"shortened", report.shortened},
          {"tokens", report.tokens},
          {"scored_tokens", report.scored_tokens},
          {"long_conversation_tokens", report.long_conversation_tokens},
          {"drops", drops},
          {"sample", sample}};
}

void check_command(const CheckArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const CorpusSource source = source_for(arguments, stop);
  CorpusReport report;
  if (arguments.dump) {
    bool in_document = false;
    report = check_corpus(source, {.stop = stop}, [&](const Record& record) { dump(record, in_document); });
    std::cerr << describe(report);
  } else {
    {
      ProgressBar bar;
      report = check_corpus(source, {[&](double done) { bar.show(done, "checked"); }, stop});
    }
    std::cout << (arguments.json ? to_text(report_json(report)) + "\n" : describe(report) + describe_sample(report));
  }
  if (report.kept == 0) fail("No record was kept, so there is nothing to train on.");
}

}  // namespace

void add_check_command(CommandLine& line) {
  line.add(
      "check", "Report what training would keep and drop from your files, without making a project",
      "check chats.jsonl --model HuggingFaceTB/SmolLM2-135M-Instruct --context 512", check_command,
      [](CommandOptions& command, CheckArguments& arguments) {
        command.texts("PATH", arguments.paths, "Files and folders of text or conversations").required();
        command.flag("--dump", arguments.dump, "Print each record that is kept as a line of JSON").excludes("--json");
        command.text("--model MODEL", arguments.model,
                     "Count with the tokenizer of a project, a model's folder or HUB/NAME. A preset counts bytes");
        command.text("--chat-template NAME", arguments.chat_template, chat_template_help);
        command.number("--context N", arguments.context, 1, max_context,
                       "Shorten or drop longer conversations. Without it, only a project sets a limit");
      });
}

}  // namespace lullwork
