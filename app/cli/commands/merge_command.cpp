// The command `merge` combines models or adapters into one.
#include <nlohmann/json.hpp>
#include <ranges>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"
#include "core/base/error.h"
#include "core/base/text/parsing.h"
#include "core/owner/models/merge_models.h"

namespace lullwork {
namespace {

enum class MergeFormat : uint8_t { hf, peft };
constexpr auto enum_names(MergeFormat /*tag*/) { return std::array{"hf", "peft"}; }

struct MergeArguments : CommonArguments {
  std::string target;
  std::vector<std::string> models;
  std::string method = name_of(MergeRequest().method);
  std::string base;
  std::vector<std::string> weights;
  std::vector<std::string> densities;
  std::optional<double> scale = 1;
  std::optional<int64_t> seed = 0;
  std::optional<MergeFormat> format;
};

// The numbers may be separated by commas or by spaces.
std::vector<double> parse_reals(const std::vector<std::string>& words, const char* option, double least, double most) {
  std::vector<double> numbers;
  for (const std::string& word : words) {
    for (const auto part : std::views::split(trimmed(word, " ,"), ',')) {
      const std::string_view text = trimmed({part.begin(), part.end()});
      const std::optional<double> number = parse_real(text);
      const bool in_range = number && *number >= least && *number <= most;
      if (!number || !in_range)
        fail<UsageError>("{} takes numbers from {} to {}, not \"{}\".", option, least, most, printable(text));
      numbers.push_back(*number);
    }
  }
  return numbers;
}

void merge_command(const MergeArguments& arguments) {
  MergeRequest request{.target = arguments.target,
                       .models = arguments.models,
                       .base = arguments.base,
                       .method = merge_method_named(arguments.method).value_or(MergeMethod::average),
                       .weights = parse_reals(arguments.weights, "--weights", -1000, 1000),
                       .densities = parse_reals(arguments.densities, "--density", 0.001, 1),
                       .scale = arguments.scale.value_or(1),
                       .seed = arguments.seed.value_or(0)};
  if (arguments.format)
    request.format = arguments.format == MergeFormat::peft ? ExportFormat::peft : ExportFormat::hugging_face;
  StageBar bar;
  const MergeOutcome outcome = merge_models(request, bar.monitor());
  bar.clear();
  const bool is_adapter = outcome.format == ExportFormat::peft;
  const Json json = {{"folder", arguments.target},
                     {"format", is_adapter ? MergeFormat::peft : MergeFormat::hf},
                     {"method", arguments.method},
                     {"models", outcome.models}};
  print_result(arguments, json,
               formatted("Merged {} {} by {} into {}, which {} loads as it is.", outcome.models.size(),
                         outcome.models.size() == 1 ? "model" : "models", arguments.method, arguments.target,
                         is_adapter ? "PEFT" : "transformers"));
}

void declare_merge(CommandOptions& command, MergeArguments& arguments) {
  command.text("OUT", arguments.target, "Write the merged model to this new folder.").required();
  command
      .texts("MODEL", arguments.models,
             "Merge these Hugging Face folders, hub names, adapters, projects or sets of experts.")
      .required();
  command.choice("--method", arguments.method, merge_method_names(),
                 formatted("Merge by this method. The methods are explained in {}.", manual_page("merging")));
  command.text(
      "--base MODEL", arguments.base,
      "Name the model that they all started from. The default is the base that the adapters or projects name.");
  command.texts("--weights W", arguments.weights,
                "Weight the models by these numbers, one for each. The default is 1.");
  command.texts("--density D", arguments.densities,
                "Keep this fraction of each model's change. The default is 0.5 for ties and dare.");
  command.number("--scale S", arguments.scale, -1000, 1000, "Multiply the sum of the changes by this factor.");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX,
                 "Seed the random choice of what dare drops with this number.");
  command.choice(
      "--format", arguments.format,
      "Write a whole model (hf) or an adapter (peft). By default, adapters give an adapter where that is exact.");
}

}  // namespace

void add_merge_command(CommandLine& line) {
  line.add("merge", "Merge models or adapters that started from the same model.",
           "merge both poet coder --method ties --base plain", merge_command, declare_merge);
}

}  // namespace lullwork
