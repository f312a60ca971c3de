// merge.
#include <charconv>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "app/cli/stage_bar.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/owner/models/merge_models.h"

namespace lullwork {
namespace {

struct MergeArguments : CommonArguments {
  std::string target;
  std::vector<std::string> models;
  std::string method = "average";
  std::string base;
  std::vector<std::string> weights;
  std::vector<std::string> densities;
  std::optional<double> scale = 1;
  std::optional<int64_t> seed = 0;
  std::string format;
};

// With commas or spaces between them.
std::vector<double> numbers_in(const std::vector<std::string>& words, const char* option, double least, double most) {
  std::vector<double> numbers;
  for (const std::string& word : words) {
    for (const auto part : std::views::split(trimmed(word, " ,"), ',')) {
      const std::string_view text = trimmed({part.begin(), part.end()});
      double& number = numbers.emplace_back();
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      const bool valid = error == std::errc() && end == text.data() + text.size() && number >= least && number <= most;
      if (!valid) fail<UsageError>("{} takes numbers from {} to {}, not \"{}\".", option, least, most, printable(text));
    }
  }
  return numbers;
}

void merge_command(const MergeArguments& arguments) {
  MergeRequest request{.target = arguments.target,
                       .models = arguments.models,
                       .base = arguments.base,
                       .method = merge_method_named(arguments.method).value_or(MergeMethod::average),
                       .weights = numbers_in(arguments.weights, "--weights", -1000, 1000),
                       .densities = numbers_in(arguments.densities, "--density", 0.001, 1),
                       .scale = arguments.scale.value_or(1),
                       .seed = arguments.seed.value_or(0)};
  if (!arguments.format.empty())
    request.format = arguments.format == "peft" ? ExportFormat::peft : ExportFormat::hugging_face;
  StageBar bar;
  const MergeOutcome outcome = merge_models(request, bar.watch());
  bar.clear();
  const bool is_adapter = outcome.format == ExportFormat::peft;
  const Json json = {{"folder", arguments.target},
                     {"format", is_adapter ? "peft" : "hf"},
                     {"method", arguments.method},
                     {"models", outcome.models}};
  std::cout << (arguments.json ? to_text(json)
                               : formatted("Merged {} {} by {} into {}, which {} loads as it is.",
                                           outcome.models.size(), outcome.models.size() == 1 ? "model" : "models",
                                           arguments.method, arguments.target, is_adapter ? "PEFT" : "transformers"))
            << '\n';
}

void declare(CommandOptions& command, MergeArguments& arguments) {
  command.text("OUT", arguments.target, "The new folder").required();
  command.texts("MODEL", arguments.models, "Hugging Face folders, hub names, adapters, projects or sets of experts")
      .required();
  command.choice("--method", arguments.method, merge_method_names(), "See " + manual_page("merging"));
  command.text("--base MODEL", arguments.base, "What they began as (default: what adapters or projects name)");
  command.texts("--weights W", arguments.weights, "One for each model (default: 1)");
  command.texts("--density D", arguments.densities,
                "The share of each model's change that is kept (default: 0.5 for ties and dare)");
  command.number("--scale S", arguments.scale, -1000, 1000, "Of the summed change");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX, "Of what dare drops");
  command.choice("--format", arguments.format, {"hf", "peft"},
                 "A whole model or an adapter (default: adapters stay one where they can)");
}

}  // namespace

void add_merge_command(CommandLine& line) {
  line.add("merge", "Join models or adapters that began as one model",
           "merge both poet coder --method ties --base plain", merge_command, declare);
}

}  // namespace lullwork
