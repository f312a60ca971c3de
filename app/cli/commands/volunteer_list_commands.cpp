// The commands `volunteers` and `teams` list who has worked for a project.
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/admin_results.h"
#include "app/cli/output/results.h"
#include "core/owner/admin/volunteers_csv.h"

namespace lullwork {
namespace {

struct NameChange {
  std::string key_prefix;
  bool hidden = false;
};

struct VolunteersArguments : ProjectArguments {
  std::vector<NameChange> name_changes;
  std::string csv;
};

void volunteers_command(const VolunteersArguments& arguments) {
  Administration project = administer(arguments);
  std::vector<VolunteerRecord> changed;
  changed.reserve(arguments.name_changes.size());
  for (const auto& [key_prefix, hidden] : arguments.name_changes)
    changed.push_back(hidden ? project.hide_name(key_prefix) : project.show_name(key_prefix));
  if (arguments.csv.empty()) return print_volunteers(arguments, changed.empty() ? project.volunteers() : changed);
  const std::vector<VolunteerRecord> volunteers = project.volunteers();
  write_volunteers_csv(volunteers, arguments.csv);
  print_result(arguments, {{"file", arguments.csv}, {"volunteers", volunteers.size()}},
               formatted("Wrote {} {} to {}.", with_commas(std::ssize(volunteers)),
                         volunteers.size() == 1 ? "volunteer" : "volunteers", arguments.csv));
}

void teams_command(const ProjectArguments& arguments) {
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) {
    table += formatted("{:<24} {:>7} {:>7} {:>15} {:>12}\n", cells...);
  };
  add_row("Team", "Members", "Units", "Earned", "Pending");
  for (const Team& team : administer(arguments).teams()) {
    all.push_back({{"name", team.name},
                   {"members", team.members},
                   {"units", team.units},
                   {"earned_tokens", team.earned_tokens},
                   {"pending_tokens", team.pending_tokens}});
    add_row(team.name, with_commas(team.members), with_commas(team.units), with_commas(team.earned_tokens),
            with_commas(team.pending_tokens));
  }
  if (all.empty()) table = "There are no teams yet. Volunteers choose theirs in their settings.\n";
  print_table(arguments, all, table);
}

void declare_volunteers(CommandOptions& command, VolunteersArguments& arguments) {
  declare_project(command, arguments);
  command.repeatable(
      "--hide-name KEY", [&arguments](const std::string& key) { arguments.name_changes.push_back({key, true}); },
      "Show this volunteer's key in place of its name, and hide its team.");
  command.repeatable(
      "--show-name KEY", [&arguments](const std::string& key) { arguments.name_changes.push_back({key, false}); },
      "Show this volunteer's name and team again.");
  command.text("--csv FILE", arguments.csv, "Write all the volunteers to this file for a spreadsheet.");
}

}  // namespace

void add_volunteer_list_commands(CommandLine& line) {
  line.add("volunteers", "List a project's volunteers, or hide a name.", "volunteers poems --hide-name 3fa9c2d1",
           volunteers_command, declare_volunteers);
  line.add("teams", "List a project's teams.", "teams poems", teams_command, declare_project);
}

}  // namespace lullwork
