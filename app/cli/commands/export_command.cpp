// The command `export` writes a project's model for other programs.
#include <nlohmann/json.hpp>

#include "app/cli/arguments/round_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/base/process/this_process.h"
#include "core/owner/models/expert_set.h"
#include "core/owner/models/export_project.h"

namespace lullwork {
namespace {

// These are the formats by the names that users type.
enum class FormatChoice : uint8_t { hf, peft, gguf };
constexpr auto enum_names(FormatChoice /*tag*/) { return std::array{"hf", "peft", "gguf"}; }

struct ExportArguments : RoundArguments {
  std::string folder;
  std::string target;
  std::optional<FormatChoice> format;
};

// Returns the format, and the name of the program that loads it.
std::pair<ExportFormat, const char*> format_and_reader(FormatChoice choice) {
  switch (choice) {
    case FormatChoice::peft:
      return {ExportFormat::peft, "PEFT"};
    case FormatChoice::gguf:
      return {ExportFormat::gguf, "llama.cpp"};
    case FormatChoice::hf:
      break;
  }
  return {ExportFormat::hugging_face, "transformers"};
}

void export_command(const ExportArguments& arguments) {
  // With the signal caught, Ctrl-C waits for the export and does not leave half of it.
  stop_on_signal();
  const FormatChoice chosen = arguments.format.value_or(
      lower_case(arguments.target).ends_with(".gguf") ? FormatChoice::gguf : FormatChoice::hf);
  const auto [format, reader] = format_and_reader(chosen);
  const RoundChoice round_choice = parse_round_choice(arguments.round);
  report_best_round(arguments.folder, round_choice);
  const int64_t round = export_project(arguments.folder, arguments.target, format, round_choice, {}, arguments.expert);
  const char* const key = format == ExportFormat::gguf ? "file" : "folder";
  print_result(arguments, {{key, arguments.target}, {"format", chosen}, {"round", round}},
               formatted("Wrote round {} to {}, which {} loads as it is.", round, arguments.target,
                         has_experts(arguments.target) ? "Lullwork" : reader));
}

void declare_export(CommandOptions& command, ExportArguments& arguments) {
  command.text("DIR", arguments.folder, "Export the model of the project in this folder.").required();
  command.text("OUT", arguments.target, "Write this new folder, or this new file for GGUF.").required();
  command.choice(
      "--format", arguments.format,
      "Write a Hugging Face folder, a PEFT adapter or a GGUF file. The default is hf, unless OUT ends in .gguf.");
  arguments.declare_round(command);
}

}  // namespace

void add_export_command(CommandLine& line) {
  line.add("export", "Write a project's model for transformers, PEFT or llama.cpp.",
           "export poems poems.gguf --format gguf", export_command, declare_export);
}

}  // namespace lullwork
