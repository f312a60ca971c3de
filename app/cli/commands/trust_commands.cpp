// The commands `ban`, `unban`, `referee`, `audits` and `rollback` deal with volunteers and results that cannot be
// trusted.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/admin_results.h"
#include "app/cli/output/results.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

struct VolunteerArguments : ProjectArguments {
  std::string volunteer;
  bool remove = false;
};

struct RollbackArguments : ProjectArguments {
  std::optional<int64_t> round;
  bool undo = false;
};

void ban_command(const VolunteerArguments& arguments) {
  const VolunteerRecord volunteer = administer(arguments).ban(arguments.volunteer);
  std::cerr << "The volunteer's pending credit is void. Its work on earlier rounds stays in the model, unless you "
               "remove it with lullwork rollback.\n";
  print_volunteers(arguments, {volunteer});
}

void unban_command(const VolunteerArguments& arguments) {
  print_volunteers(arguments, {administer(arguments).unban(arguments.volunteer)});
}

void referee_command(const VolunteerArguments& arguments) {
  print_volunteers(arguments, {administer(arguments).set_referee(arguments.volunteer, !arguments.remove)});
}

void audits_command(const VolunteerArguments& arguments) {
  Json all = Json::array();
  std::string table;
  const auto add_row = [&](const auto&... cells) {
    table += formatted("{:<19}  {:<11}  {:<9.8}  {:>5}  {:>6}  {}\n", cells...);
  };
  add_row("Time", "Event", "Who", "Round", "Unit", "");
  for (const AuditEntry& entry : administer(arguments).audit_log(arguments.volunteer)) {
    const auto of_unit = [&](int64_t number) { return entry.unit == 0 ? Json() : Json(number); };
    all.push_back({{"time", entry.time},
                   {"event", entry.event},
                   {"volunteer", entry.volunteer.empty() ? Json() : Json(entry.volunteer)},
                   {"unit", of_unit(entry.unit)},
                   {"round", of_unit(entry.round)},
                   {"tokens", of_unit(entry.tokens)},
                   {"detail", entry.detail}});
    const auto cell = [&](int64_t number) { return entry.unit == 0 ? "" : std::to_string(number); };
    add_row(local_time_text(entry.time), entry.event, entry.volunteer, cell(entry.round), cell(entry.unit),
            entry.detail);
  }
  if (all.empty()) table = "No audit has ended yet.\n";
  print_table(arguments, all, table);
}

std::string how_to_undo(const ProjectControls& controls) {
  if (controls.undone_rounds.empty()) return "";
  return formatted(" Until the next round is published, --undo returns to round {}.", controls.undone_rounds.back());
}

void rollback_command(const RollbackArguments& arguments) {
  Administration project = administer(arguments);
  if (arguments.round || arguments.undo) {
    const ProjectControls controls = arguments.round ? project.roll_back(*arguments.round) : project.undo_rollback();
    return print_controls(
        arguments, controls,
        formatted("The project is back at round {} of {}. Volunteers follow by themselves, and keep their credit.{}{}",
                  controls.round, controls.rounds, how_to_undo(controls),
                  controls.paused ? " The project stays paused until you run lullwork resume." : ""));
  }
  const ProjectControls controls = project.controls();
  std::vector<std::string> rounds;
  rounds.reserve(controls.kept_rounds.size());
  for (const int64_t round : controls.kept_rounds) rounds.push_back(std::to_string(round));
  const std::string sentence =
      rounds.empty()
          ? "The project has no earlier round to go back to."
          : formatted("Nothing has changed. The project is at round {}, and --round can take it back to: {}.",
                      controls.round, joined(rounds, ", "));
  print_controls(arguments, controls, sentence + how_to_undo(controls));
}

void declare_volunteer(CommandOptions& command, VolunteerArguments& arguments) {
  declare_project(command, arguments);
  command.text("VOLUNTEER", arguments.volunteer, "Name the volunteer by its key, or by the start of its key.")
      .required();
}

}  // namespace

void add_trust_commands(CommandLine& line) {
  line.add("ban", "Give a volunteer no more units, and take it off the leaderboards.", "ban poems 3fa9c2d1",
           ban_command, declare_volunteer);
  line.add("unban", "End a volunteer's ban or quarantine, and put it on probation.", "unban poems 3fa9c2d1",
           unban_command, declare_volunteer);
  line.add("referee", "Let a PC of your own settle audits. To see its key, run lullwork identity on that PC.",
           "referee poems 3fa9c2d1", referee_command, [](CommandOptions& command, VolunteerArguments& arguments) {
             declare_volunteer(command, arguments);
             command.flag("--remove", arguments.remove, "Stop using this volunteer as a referee.");
           });
  line.add("audits", "Print a project's audit log.", "audits poems --volunteer 3fa9c2d1", audits_command,
           [](CommandOptions& command, VolunteerArguments& arguments) {
             declare_project(command, arguments);
             command.text("--volunteer KEY", arguments.volunteer, "Print only the entries about this volunteer.");
           });
  line.add("rollback", "Take a project back to an earlier round, or list the rounds that it keeps.",
           "rollback poems --round 48", rollback_command, [](CommandOptions& command, RollbackArguments& arguments) {
             declare_project(command, arguments);
             command.number("--round N", arguments.round, 0, max_json_integer,
                            "Go back to this round. The later rounds are deleted once a new round is published.");
             command.flag("--undo", arguments.undo, "Return to where the project was before the rollback.")
                 .excludes("--round");
           });
}

}  // namespace lullwork
