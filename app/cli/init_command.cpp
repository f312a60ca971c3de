// init.
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/stage_bar.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/corpus/report_text.h"
#include "core/owner/create_project.h"

namespace lullwork {
namespace {

struct InitArguments : CommonArguments {
  std::string folder;
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  std::string model = "nano";
  std::string tokenizer;
  std::string chat_template;
  // From --set and from the flags that stand for one.
  Overrides settings;
  bool only_plan = false;
};

Json plan_to_json(const ProjectPlan& plan) {
  return {{"parameters", plan.parameters},
          {"trained_parameters", plan.trained_parameters},
          {"rounds", plan.rounds},
          {"target_tokens", plan.target_tokens},
          {"gpu_memory_bytes", plan.gpu_memory_bytes},
          {"volunteer_disk_bytes", plan.volunteer_disk_bytes},
          {"first_download_bytes", plan.first_download_bytes},
          {"volunteer_traffic_bytes", plan.volunteer_traffic_bytes},
          {"server_disk_bytes", plan.server_disk_bytes},
          {"server_memory_bytes", plan.server_memory_bytes},
          {"owner_sent_bytes", plan.owner_sent_bytes},
          {"owner_received_bytes", plan.owner_received_bytes},
          {"crowd_seconds", plan.crowd_seconds},
          {"alone_seconds", plan.alone_seconds}};
}

std::string plan_text(const Draft& draft) {
  const ProjectSettings& settings = draft.settings;
  std::string text = printable(formatted("The plan for {}, by the method {}, in rows of {} tokens:\n",
                                         draft.pretrained ? settings.base_model : settings.preset, settings.method,
                                         with_commas(settings.model.context)));
  for (const auto& [label, line] : describe(draft.plan())) text += formatted("  {:<14}{}\n", label, line);
  return text + "Volunteers can read the training data. Leave out whatever is private.\n";
}

void print_created(const InitArguments& arguments, const CreatedProject& created) {
  const ProjectPlan& plan = created.plan;
  std::cerr << describe(created.report);
  if (const int64_t passes = plan.target_tokens / created.training_tokens; passes > 4) {
    std::cerr << formatted(
        "The model will read this data {} times, and may learn it by heart. Add data, or lower --tokens.\n", passes);
  }
  if (arguments.json) {
    Json json = plan_to_json(plan);
    json.update({{"folder", arguments.folder},
                 {"training_tokens", created.training_tokens},
                 {"held_out_tokens", created.held_out_tokens},
                 {"kept", created.report.kept},
                 {"dropped", created.report.dropped}});
    std::cout << to_text(json) << '\n';
    return;
  }
  std::cout << formatted("Made {}: {} weights, to be trained on {} tokens in {} rounds.\n", arguments.folder,
                         with_commas(plan.parameters), with_commas(plan.target_tokens), plan.rounds)
            << formatted("The data has {} tokens to train on, which volunteers can read, and {} held out.\n",
                         with_commas(created.training_tokens), with_commas(created.held_out_tokens))
            << "Next: lullwork rehearse trains it on this PC, and lullwork serve opens it to volunteers.\n";
}

void init_command(const InitArguments& arguments) {
  StageBar bar;
  const CreationWatch watch = bar.watch();
  Draft draft = draft_project({arguments.folder,
                               {arguments.data.begin(), arguments.data.end()},
                               {arguments.held_out.begin(), arguments.held_out.end()},
                               arguments.model,
                               arguments.tokenizer,
                               arguments.chat_template,
                               arguments.settings},
                              watch);
  bar.clear();
  if (arguments.only_plan) {
    std::cout << (arguments.json ? to_text(plan_to_json(draft.plan())) + "\n" : plan_text(draft));
    return;
  }
  std::cerr << plan_text(draft);
  try {
    const CreatedProject created = create_project(std::move(draft), watch);
    bar.clear();
    print_created(arguments, created);
  } catch (const Stopped&) {
    fail("Stopped on request. The same command goes on from here.");
  }
}

void declare(CommandOptions& command, InitArguments& arguments) {
  const auto add_setting = [&](const std::string& option, const char* key, const char* help) {
    command.each(
        option, [&arguments, key](const std::string& value) { arguments.settings.emplace_back(key, value); }, help);
  };
  const auto add_any = [&](const std::string& setting) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) fail<UsageError>("--set takes KEY=VALUE, not \"{}\".", setting);
    arguments.settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  };
  command.text("DIR", arguments.folder, "The new project folder").required();
  command.texts("--data PATH", arguments.data, "Files and folders to train on: text, JSON, CSV or Parquet").required();
  command.texts("--holdout PATH", arguments.held_out, "Data to measure on (default: a tenth of the data)");
  command.text("--model MODEL", arguments.model,
               "From scratch: nano, tiny, small, base or medium. Pretrained: a Hugging Face folder or hub name");
  add_setting("--method NAME", "method",
              "average trains every weight, lora an adapter, and qlora an adapter on a 4-bit base "
              "(default: lora for a pretrained model)");
  command.text("--tokenizer NAME", arguments.tokenizer, "For a preset: bytes, learn, or a model's folder or hub name");
  command.text("--chat-template NAME", arguments.chat_template, chat_template_help);
  add_setting("--tokens N", "tokens",
              "How many tokens to train on (default: the preset's, or two passes over the data)");
  add_setting("--volunteers N", "volunteers", "The crowd you expect, which sizes the rounds (default: 4)");
  add_setting("--seed N", "seed", "Of the first weights and the order of the rows (default: 0)");
  add_setting("--uplink MBIT", "server.uplink_mbit", "How fast your line sends, for the plan (default: 20)");
  command.each("--set KEY=VALUE", add_any, "Any key of project.toml, e.g. recipe.steps=10");
  command.flag("--plan", arguments.only_plan, "Print the plan, and make nothing");
}

}  // namespace

void add_init_command(CommandLine& line) {
  line.add("init", "Make a project from your data, and a preset or a pretrained model",
           "init helper --data chats.jsonl --model HuggingFaceTB/SmolLM2-135M-Instruct --volunteers 8", init_command,
           declare);
}

}  // namespace lullwork
