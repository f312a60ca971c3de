// The command `metrics` prints the figures that a project has recorded for each round.
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {

using MetricSeries = std::map<std::string, std::vector<Metric>>;

// The header has two lines, for the two parts of a name such as "train/loss".
std::string metrics_table(const MetricSeries& series) {
  if (series.empty()) return "The project has recorded nothing yet.\n";
  std::map<int64_t, std::map<std::string, double>> rounds;
  for (const auto& [name, points] : series) {
    for (const Metric& point : points) rounds[point.round][name] = point.value;
  }
  std::string groups = formatted("{:>7}", "");
  std::string titles = formatted("{:>7}", "round");
  std::vector<size_t> widths;
  for (const auto& [name, points] : series) {
    const size_t slash = name.find('/');
    widths.push_back(2 + std::max<size_t>(9, name.size() - slash - 1));
    groups += formatted("{:>{}}", name.substr(0, slash), widths.back());
    titles += formatted("{:>{}}", name.substr(slash + 1), widths.back());
  }
  std::string table = groups + "\n" + titles + "\n";
  for (const auto& [round, values] : rounds) {
    std::string line = formatted("{:>7}", round);
    for (size_t column = 0; const auto& [name, points] : series)
      line += formatted("{:>{}}", values.contains(name) ? formatted("{:.5g}", values.at(name)) : "-", widths[column++]);
    table += line + "\n";
  }
  return table;
}

void metrics_command(const FolderArguments& arguments) {
  const MetricSeries series = Ledger(ProjectFolder(arguments.folder).ledger_file()).metrics().series();
  Json json = Json::object();
  for (const auto& [name, points] : series) {
    for (const Metric& point : points) json[name].push_back({{"round", point.round}, {"value", point.value}});
  }
  print_table(arguments, json, metrics_table(series));
}

}  // namespace

void add_metrics_command(CommandLine& line) {
  line.add("metrics", "Print each round's losses, gradient norm, learning rate and speed.", "metrics poems",
           metrics_command, declare_folder);
}

}  // namespace lullwork
