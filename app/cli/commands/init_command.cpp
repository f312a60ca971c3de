// The command `init` makes a project.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/corpus_report_json.h"
#include "app/cli/output/stage_bar.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/corpus/report_text.h"
#include "core/owner/create/create_project.h"

namespace lullwork {
namespace {

struct InitArguments : DraftArguments {
  std::string folder;
  bool only_plan = false;
};

Json plan_to_json(const ProjectPlan& plan) {
  return {{"parameters", plan.parameters},
          {"trained_parameters", plan.trained_parameters},
          {"rounds", plan.rounds},
          {"target_tokens", plan.target_tokens},
          {"steps", plan.steps},
          {"batch_rows", plan.batch_rows},
          {"batch_tokens", plan.batch_tokens},
          {"devices", plan.devices},
          {"speed_up", plan.alone_seconds / plan.crowd_seconds},
          {"bottleneck", name_of(plan.bottleneck)},
          {"remedy", plan.remedy},
          {"gpu_memory_bytes", plan.gpu_memory_bytes},
          {"volunteer_disk_bytes", plan.volunteer_disk_bytes},
          {"first_download_bytes", plan.first_download_bytes},
          {"volunteer_traffic_bytes", plan.volunteer_traffic_bytes},
          {"server_disk_bytes", plan.server_disk_bytes},
          {"server_memory_bytes", plan.server_memory_bytes},
          {"owner_sent_bytes", plan.owner_sent_bytes},
          {"owner_received_bytes", plan.owner_received_bytes},
          {"crowd_seconds", plan.crowd_seconds},
          {"alone_seconds", plan.alone_seconds},
          {"link_tokens_per_second", plan.link_tokens_per_second},
          {"prompts", plan.prompts},
          {"too_long", plan.too_long},
          {"fitting_context", plan.fitting_context}};
}

std::string plan_text(const Draft& draft) {
  const ProjectSettings& settings = draft.settings;
  std::string text = printable(formatted("The plan for {}, by the method {}, in rows of {} tokens:\n",
                                         draft.is_trained() ? settings.base_model : settings.preset,
                                         settings.method->name(), with_commas(settings.model.context)));
  const ProjectPlan plan = draft.plan();
  for (const auto& [label, line] : describe(plan)) text += formatted("  {:<14}{}\n", label, line);
  for (const std::string& address : pinned_addresses(draft.paths))
    text += printable(formatted("  {:<14}{}\n", "Data set", address));
  if (!plan.advice.empty()) text += plan.advice + "\n";
  if (plan.prompts > 0)
    return text + draft.reward_note + "Volunteers can read the prompts. The data's answers stay on your PC.\n";
  return text + "Volunteers can read the training data. Leave out whatever is private.\n";
}

void print_created(const InitArguments& arguments, const CreatedProject& created) {
  const ProjectPlan& plan = created.plan;
  std::cerr << (plan.prompts > 0 ? describe_prompts(created.report) : describe(created.report));
  if (!created.tokenizer_note.empty()) std::cerr << created.tokenizer_note << '\n';
  if (created.tokens_trained_before > 0) {
    std::cerr << formatted(
        "An earlier project has trained the model on {} tokens that would have been held out, so they are not.\n",
        with_commas(created.tokens_trained_before));
  }
  for (size_t i = 0; i < created.passes.size(); ++i)
    std::cerr << formatted("The model will read {} {:.1f} times.\n", created.draft.paths.at(i).name, created.passes[i]);
  if (const int64_t passes = plan.target_tokens / created.training_tokens; passes > 4 && plan.can_overfit) {
    std::cerr << formatted(
        "The model will read this data {} times, and may learn it by heart. Add data, or lower --tokens.\n", passes);
  }
  if (arguments.json) {
    Json json = plan_to_json(plan);
    json.update({{"folder", arguments.folder},
                 {"training_tokens", created.training_tokens},
                 {"held_out_tokens", created.held_out_tokens},
                 {"data_sets", pinned_addresses(created.draft.paths)},
                 {"kept", created.report.kept},
                 {"dropped", created.report.dropped},
                 {"tokens_trained_before", created.tokens_trained_before},
                 {"report", report_to_json(created.report)}});
    std::cout << to_text(json) << '\n';
    return;
  }
  if (plan.prompts > 0) {
    std::cout << formatted("Made {}: {} prompts to answer, and {} held out. The reward is {}.\n", arguments.folder,
                           with_commas(plan.prompts), with_commas(created.draft.facts.prompts.held_out),
                           reward_rules_text(created.draft.settings.reward.rules))
              << "Next, run it on this PC with lullwork rehearse, or open it to volunteers with lullwork serve.\n";
    return;
  }
  std::cout << formatted("Made {}: {} weights, to be {} on {} tokens in {} rounds.\n", arguments.folder,
                         with_commas(plan.parameters), plan.trained_parameters > 0 ? "trained" : "scored",
                         with_commas(plan.target_tokens), plan.rounds)
            << formatted("The data has {} tokens to train on, which volunteers can read, and {} held out.\n",
                         with_commas(created.training_tokens), with_commas(created.held_out_tokens))
            << "Next, train it on this PC with lullwork rehearse, or open it to volunteers with lullwork serve.\n";
}

void init_command(const InitArguments& arguments) {
  StageBar bar;
  const CreationMonitor monitor = bar.monitor();
  Draft draft = draft_project(arguments.request(arguments.folder), monitor);
  bar.clear();
  if (arguments.only_plan) {
    std::cout << (arguments.json ? to_text(plan_to_json(draft.plan())) + "\n" : plan_text(draft));
    return;
  }
  std::cerr << plan_text(draft);
  try {
    const CreatedProject created = create_project(std::move(draft), monitor);
    bar.clear();
    print_created(arguments, created);
  } catch (const Stopped&) {
    fail("Stopped on request. The same command goes on from here.");
  }
}

void declare_init(CommandOptions& command, InitArguments& arguments) {
  command.text("DIR", arguments.folder, "Make the project in this new folder.").required();
  arguments.declare(command);
  arguments.declare_setting(
      command, "--volunteers N", "volunteers",
      "Expect this many volunteers, of whom the plan chooses how many train at once. The default is 4.");
  arguments.declare_setting(command, "--uplink MBIT", "server.uplink_mbit",
                            "Plan for this upload bandwidth at the server, in Mbit/s. The default is 20.");
  arguments.declare_setting(command, "--downlink MBIT", "server.downlink_mbit",
                            "Plan for this download bandwidth at the server. The default is five times the uplink.");
  command.flag("--plan", arguments.only_plan, "Print the plan without making the project.");
}

}  // namespace

void add_init_command(CommandLine& line) {
  line.add("init", "Make a project from your data and a preset or a pretrained model.",
           "init helper --data chats.jsonl --model HuggingFaceTB/SmolLM2-135M-Instruct --volunteers 8", init_command,
           declare_init);
}

}  // namespace lullwork
