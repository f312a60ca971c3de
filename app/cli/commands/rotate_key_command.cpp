// The command `rotate-key` gives a project a new signing key.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

void rotate_key_command(const FolderArguments& arguments) {
  const ProjectFolder project(arguments.folder);
  // The lock refuses a project that is being served, since its server would go on with the old key.
  const FolderLock lock(project.path());
  const std::optional<std::string> origin = last_served_origin(project.path());
  const KeyChain key_chain = rotate_key(project.key_file());
  const std::string link = origin ? key_chain.invite_at(*origin).link() : "";
  std::cerr << "Serve the project again, and volunteers follow the new key by themselves. Make a new backup, and "
               "replace any copy of project.key: they hold the old key.\n";
  const Json document = {
      {"project", key_chain.name()}, {"key", key_chain.current()}, {"link", origin ? Json(link) : Json()}};
  const std::string sentence = origin ? "Rotated the key. Give out this link from now on: " + link : "Rotated the key.";
  print_result(arguments, document, sentence);
}

}  // namespace

void add_rotate_key_command(CommandLine& line) {
  line.add("rotate-key", "Give a project a new key, which its volunteers follow.", "rotate-key poems",
           rotate_key_command, [](CommandOptions& command, FolderArguments& arguments) {
             command
                 .text("DIR", arguments.folder, "Use the project in this folder, which must not be served meanwhile.")
                 .required();
           });
}

}  // namespace lullwork
