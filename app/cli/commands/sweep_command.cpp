// sweep.
#include <algorithm>
#include <charconv>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "app/cli/commands.h"
#include "app/cli/draft_arguments.h"
#include "app/cli/stage_bar.h"
#include "core/base/json.h"
#include "core/owner/sweep/sweep_report.h"
#include "core/platform/tested_device.h"

namespace lullwork {
namespace {

struct SweepArguments : DraftArguments {
  std::string folder;
  std::vector<std::string> volunteers;
  std::vector<std::string> steps;
  std::string device = "auto";
  std::optional<int64_t> threads;
};

// Apart by commas or by spaces.
std::vector<int64_t> numbers_in(const std::vector<std::string>& words, const char* option, int64_t most,
                                std::set<int64_t> usual) {
  std::string text = joined(words, " ");
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::set<int64_t> numbers = words.empty() ? std::move(usual) : std::set<int64_t>();
  for (std::string word; stream >> word;) {
    int64_t number = 0;
    const char* const end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr != end || number < 1 || number > most)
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
                     {"loss", cell.outcome.loss ? Json(*cell.outcome.loss) : Json()},
                     {"traffic_bytes", cell.outcome.bytes}});
  }
  return {{"tokens", sweep.tokens},
          {"baseline_loss", sweep.baseline_loss ? Json(*sweep.baseline_loss) : Json()},
          {"baseline_rows_per_step", sweep.baseline_rows_per_step},
          {"cells", cells}};
}

void sweep_command(const SweepArguments& arguments) {
  for (const auto& [key, value] : arguments.settings) {
    const std::string name = lower_case(trimmed(key));
    if (name == "volunteers" || name == "recipe.steps")
      fail<UsageError>("A sweep varies {}. Give its values with --volunteers and --steps.", name);
  }
  const SweepRequest request{
      arguments.request(arguments.folder), numbers_in(arguments.volunteers, "--volunteers", 1024, {2, 4, 8, 16}),
      numbers_in(arguments.steps, "--steps", 1000, {10, 25, 50}),
      find_tested_device(arguments.device, {.threads = static_cast<int>(arguments.threads.value_or(0))}, log_to_stderr)
          .options};
  StageBar bar;
  const Sweep sweep = run_sweep(request, bar.watch());
  bar.clear();
  const std::string table = (Path(arguments.folder) / sweep_table_name).string();
  const std::string plot = (Path(arguments.folder) / sweep_plot_name).string();
  Json json = sweep_to_json(sweep);
  json.update({{"table", table}, {"plot", plot}});
  std::cout << (arguments.json ? to_text(json) : formatted("{}\nWrote {} and {}.", sweep_text(sweep), table, plot))
            << '\n';
}

void declare(CommandOptions& command, SweepArguments& arguments) {
  command.text("OUT", arguments.folder, "A new folder for the table and the plot").required();
  arguments.declare(command);
  command.texts("--volunteers N", arguments.volunteers, "The crowds to try (default: 2,4,8,16)");
  command.texts("--steps N", arguments.steps, "The steps that each trains apart in a round (default: 10,25,50)");
  command.text("--device DEVICE", arguments.device, device_help);
  command.number("--threads N", arguments.threads, 1, 1024, "CPU threads (default: all cores)");
}

}  // namespace

void add_sweep_command(CommandLine& line) {
  line.add("sweep", "Find how many volunteers can train apart for how long on your data",
           "sweep results --data books/ --volunteers 4,8,16 --steps 10,25", sweep_command, declare);
}

}  // namespace lullwork
