// The command `directory` keeps a project list, or shows one.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/base/process/this_process.h"
#include "core/volunteer/discovery/list_editor.h"
#include "core/volunteer/discovery/list_fetcher.h"
#include "core/volunteer/home.h"

namespace lullwork {
namespace {

struct DirectoryArguments : CommonArguments {
  std::string list;
  std::string key_file;
  ListEdits edits;
};

void print_list(const DirectoryArguments& arguments, const ProjectList& list) {
  Json json = {{"name", list.name},
               {"key", list.signer},
               {"published", list.published},
               {"left_out", list.left_out},
               {"projects", Json::array()}};
  std::string text = formatted("{}, signed on {}\n", list.name, local_time_text(list.published));
  for (const ListedProject& project : list.projects) {
    const ProjectStatus& status = project.status;
    json["projects"].push_back(
        {{"link", project.invite.link()}, {"online", project.online}, {"status", status_to_json(status)}});
    text += formatted("  {}: {}, {} of {} rounds done\n    {}\n", status.name,
                      project.online ? name_of(status.state) : "offline", with_commas(status.round),
                      with_commas(status.rounds), project.invite.link());
  }
  if (list.projects.empty()) text += "  The list has no projects. Add one with --add LINK.\n";
  if (list.left_out > 0) text += formatted("  Left out as unusable, or at a private address: {}.\n", list.left_out);
  print_table(arguments, json,
              text + formatted("Give people the file's web address, followed by #key={}\n", list.signer));
}

void directory_command(const DirectoryArguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const ListEdits& edits = arguments.edits;
  const bool changes = !edits.name.empty() || !edits.added.empty() || !edits.removed.empty() || edits.refreshes;
  if (Url::split(arguments.list).scheme) {
    if (changes) fail<UsageError>("A list on the web can only be shown. Change its file, and upload that again.");
    return print_list(arguments, fetch_project_list(parse_list_address(arguments.list), {}, stop));
  }
  if (!changes) return print_list(arguments, read_project_list(arguments.list));
  const Path key_file = arguments.key_file.empty() ? Home({}).folder() / "directory.key" : Path(arguments.key_file);
  print_list(arguments, edit_project_list(arguments.list, key_file, edits, log_to_stderr, stop));
}

void declare_directory(CommandOptions& command, DirectoryArguments& arguments) {
  ListEdits& edits = arguments.edits;
  command.text("LIST", arguments.list, "Use the list in this file, or show the one at this web address.").required();
  command.text("--name TEXT", edits.name, "Give the list this name. A new list needs one.");
  command.repeatable(
      "--add LINK", [&edits](const std::string& link) { edits.added.push_back(link); },
      "Ask the project of this invite link about itself, and list it.");
  command.repeatable(
      "--remove PROJECT", [&edits](const std::string& project) { edits.removed.push_back(project); },
      "Take the project with this link or name off the list.");
  command.flag("--refresh", edits.refreshes, "Ask every listed project about itself again.");
  command.text("--key FILE", arguments.key_file,
               "Sign with the secret key in this file, which a new list makes. The default is directory.key in your "
               "data folder.");
}

}  // namespace

void add_directory_command(CommandLine& line) {
  line.add("directory", "Keep or show a signed list of projects, which the window's Discover page reads.",
           "directory projects.json --name 'Our projects' --add 'https://poems.example:7355/#key=...'",
           directory_command, declare_directory);
}

}  // namespace lullwork
