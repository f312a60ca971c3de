// The command `sweep` compares numbers of volunteers and of local steps on the owner's data.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "app/cli/arguments/device_arguments.h"
#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"
#include "core/base/text/parsing.h"
#include "core/owner/sweep/sweep_report.h"

namespace lullwork {
namespace {

struct SweepArguments : DraftArguments {
  std::string folder;
  std::vector<std::string> volunteers;
  std::vector<std::string> steps;
  DeviceArguments device;
};

// The numbers may be separated by commas or by spaces. They are returned sorted, each once.
std::vector<int64_t> parse_sweep_values(const std::vector<std::string>& words, const char* option, int64_t most,
                                        std::set<int64_t> defaults) {
  std::string text = joined(words, " ");
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::set<int64_t> numbers = words.empty() ? std::move(defaults) : std::set<int64_t>();
  for (std::string word; stream >> word;) {
    const int64_t number = parse_integer(word).value_or(0);
    if (number < 1 || number > most)
      fail<UsageError>("{} takes whole numbers from 1 to {}, not \"{}\".", option, most, printable(word));
    numbers.insert(number);
  }
  if (numbers.empty() || numbers.size() > max_sweep_values)
    fail<UsageError>("{} takes from 1 to {} numbers.", option, max_sweep_values);
  return {numbers.begin(), numbers.end()};
}

Json sweep_to_json(const Sweep& sweep) {
  Json cells = Json::array();
  for (const SweepCell& cell : sweep.cells) {
    cells.push_back({{"volunteers", cell.volunteers},
                     {"steps", cell.steps},
                     {"rows_per_step", cell.rows_per_step},
                     {"rounds", cell.outcome.rounds},
                     {"volunteers_at_work", cell.outcome.most_at_work},
                     {"loss", or_null(cell.outcome.loss)},
                     {"traffic_bytes", cell.outcome.traffic_bytes}});
  }
  return {{"tokens", sweep.tokens},
          {"baseline_loss", or_null(sweep.baseline_loss)},
          {"baseline_rows_per_step", sweep.baseline_rows_per_step},
          {"cells", cells}};
}

void sweep_command(const SweepArguments& arguments) {
  for (const auto& [key, value] : arguments.settings) {
    const std::string name = lower_case(trimmed(key));
    if (name == "volunteers" || name == "recipe.steps")
      fail<UsageError>("A sweep varies {}. Give its values with --volunteers and --steps.", name);
  }
  const SweepRequest request{arguments.request(arguments.folder),
                             parse_sweep_values(arguments.volunteers, "--volunteers", 1024, {2, 4, 8, 16}),
                             parse_sweep_values(arguments.steps, "--steps", 1000, {10, 25, 50}),
                             arguments.device.tested_trainer()};
  StageBar bar;
  const Sweep sweep = run_sweep(request, bar.monitor());
  bar.clear();
  const std::string table = (Path(arguments.folder) / sweep_table_name).string();
  const std::string plot = (Path(arguments.folder) / sweep_plot_name).string();
  Json json = sweep_to_json(sweep);
  json.update({{"table", table}, {"plot", plot}});
  print_result(arguments, json, formatted("{}\nWrote {} and {}.", sweep_text(sweep), table, plot));
}

void declare_sweep(CommandOptions& command, SweepArguments& arguments) {
  command.text("OUT", arguments.folder, "Write the table and the plot to this new folder.").required();
  arguments.declare(command);
  command.texts("--volunteers N", arguments.volunteers, "Try these numbers of volunteers. The default is 2,4,8,16.");
  command.texts("--steps N", arguments.steps, "Try these numbers of local steps in a round. The default is 10,25,50.");
  arguments.device.declare(command);
}

}  // namespace

void add_sweep_command(CommandLine& line) {
  line.add("sweep", "Measure how the number of volunteers and of local steps affects the loss on your data.",
           "sweep results --data books/ --volunteers 4,8,16 --steps 10,25", sweep_command, declare_sweep);
}

}  // namespace lullwork
