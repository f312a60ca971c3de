// The command `export` writes a project's model, or the answers that it has generated, for other programs.
#include <nlohmann/json.hpp>

#include "app/cli/arguments/member_model.h"
#include "app/cli/arguments/round_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/base/process/this_process.h"
#include "core/models/export/modelfile.h"
#include "core/models/export/weight_coding.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/export_answers.h"
#include "core/owner/models/export_project.h"
#include "core/owner/models/kept_models.h"
#include "core/protocol/invite.h"

namespace lullwork {
namespace {

// These are the formats by the names that users type.
enum class FormatChoice : uint8_t { hf, peft, gguf, jsonl };
constexpr auto enum_names(FormatChoice /*tag*/) { return std::array{"hf", "peft", "gguf", "jsonl"}; }

struct ExportArguments : RoundArguments {
  std::string folder;
  std::string target;
  std::string home;
  std::optional<FormatChoice> format;
  std::optional<WeightType> type;
  AnswerFilter filter;
};

// Returns the format, and the name of the program that loads it.
std::pair<ExportFormat, const char*> format_and_reader(FormatChoice choice) {
  switch (choice) {
    case FormatChoice::peft:
      return {ExportFormat::peft, "PEFT"};
    case FormatChoice::gguf:
      return {ExportFormat::gguf, "llama.cpp"};
    case FormatChoice::jsonl:
    case FormatChoice::hf:
      break;
  }
  return {ExportFormat::hugging_face, "transformers"};
}

void export_answers_command(const ExportArguments& arguments, const ProjectFolder& project,
                            const std::stop_token& stop) {
  AnswerFilter filter = arguments.filter;
  filter.skips_damaged_files = true;
  const ExportedAnswers counts = export_answers(project, arguments.target, filter, stop);
  std::vector<std::string> left_out;
  for (const auto& [count, why] : {std::pair{counts.cut_off, "cut off at the limit"},
                                   {counts.empty, "empty"},
                                   {counts.below_min_reward, "below the least reward"},
                                   {counts.duplicates, "repeated"}}) {
    if (count > 0) left_out.push_back(formatted("{} {}", with_commas(count), why));
  }
  if (counts.damaged_files > 0)
    left_out.push_back(formatted("those in damaged files ({}), which a backup would bring back", counts.damaged_files));
  print_result(arguments,
               {{"file", arguments.target},
                {"format", FormatChoice::jsonl},
                {"written", counts.written},
                {"cut_off", counts.cut_off},
                {"empty", counts.empty},
                {"below_min_reward", counts.below_min_reward},
                {"duplicates", counts.duplicates},
                {"damaged_files", counts.damaged_files}},
               formatted("Wrote {} answers to {}, which lullwork init and the datasets library read.{}",
                         with_commas(counts.written), arguments.target,
                         left_out.empty() ? "" : formatted(" Left out: {}.", joined(left_out, ", "))));
}

int64_t export_as_member(const ExportArguments& arguments, ExportFormat format, WeightType type) {
  if (arguments.round != "best" || arguments.format == FormatChoice::jsonl || arguments.filter.min_reward ||
      arguments.filter.keeps_duplicates)
    fail<UsageError>(
        "Only a project's owner can choose a round or export answers. A member gets the latest model, or the best once "
        "the project has finished.");
  if (format != ExportFormat::gguf) require_unquantised(type);
  const Path folder = fetch_member_model(arguments.folder, arguments.home, false);
  return export_kept_model(folder, arguments.target, format, {}, arguments.expert, type);
}

int64_t export_as_owner(const ExportArguments& arguments, ExportFormat format, WeightType type) {
  const RoundChoice round = parse_round_choice(arguments.round);
  report_best_round(arguments.folder, round);
  return export_project(arguments.folder, arguments.target, format, round, {}, arguments.expert, type);
}

void export_command(const ExportArguments& arguments) {
  // With the signal caught, Ctrl-C waits for the export and does not leave half of it.
  const std::stop_token stop = stop_on_signal();
  const bool is_member = looks_like_link(arguments.folder);
  const bool names_gguf = lower_case(arguments.target).ends_with(".gguf");
  if (!is_member) {
    const ProjectFolder project(arguments.folder);
    const bool names_answers = arguments.filter.min_reward || arguments.filter.keeps_duplicates;
    const bool suits_answers = project.stores_answers() && !names_gguf;
    if (names_answers || (arguments.format ? arguments.format == FormatChoice::jsonl : suits_answers))
      return export_answers_command(arguments, project, stop);
  }
  const FormatChoice chosen = arguments.format.value_or(names_gguf ? FormatChoice::gguf : FormatChoice::hf);
  const auto [format, reader] = format_and_reader(chosen);
  const WeightType type = arguments.type.value_or(WeightType::f32);
  const int64_t round = (is_member ? export_as_member : export_as_owner)(arguments, format, type);
  const char* const key = format == ExportFormat::gguf ? "file" : "folder";
  Json json = {{key, arguments.target}, {"format", chosen}, {"dtype", type}, {"round", round}};
  std::string text = formatted("Wrote round {} to {}, which {} loads as it is.", round, arguments.target,
                               has_experts(arguments.target) ? "Lullwork" : reader);
  if (format == ExportFormat::gguf) {
    const std::string modelfile = modelfile_beside(arguments.target).string();
    json["modelfile"] = modelfile;
    text += formatted(" For Ollama, run: ollama create NAME --file {}", modelfile);
  }
  print_result(arguments, json, text);
}

void declare_export(CommandOptions& command, ExportArguments& arguments) {
  command.text("DIR", arguments.folder, "Export the model of the project in this folder, or with this invite link.")
      .required();
  command.text("OUT", arguments.target, "Write this new folder, or this new file for GGUF or for answers.").required();
  command.choice("--format", arguments.format,
                 "Write a Hugging Face folder, a PEFT adapter, a GGUF file or generated answers. The default is hf, "
                 "unless OUT ends in .gguf or the project generates answers.");
  command.choice(
      "--dtype", arguments.type,
      "Store the weights in this type. The default is f32, and only GGUF has the 8-bit q8_0 and the 4-bit q4_0.");
  command.number("--min-reward R", arguments.filter.min_reward, -1e9, 1e9,
                 "Write only the answers with at least this reward.");
  command.flag("--keep-duplicates", arguments.filter.keeps_duplicates,
               "Also write an answer that its prompt has had already.");
  arguments.declare_round(command);
  declare_member_home(command, arguments.home);
}

}  // namespace

void add_export_command(CommandLine& line) {
  line.add("export", "Write a project's model for transformers, PEFT or llama.cpp, or its generated answers.",
           "export poems poems.gguf --dtype q8_0", export_command, declare_export);
}

}  // namespace lullwork
