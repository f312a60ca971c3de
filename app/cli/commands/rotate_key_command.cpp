// rotate-key.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "core/base/json.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

struct RotateArguments : CommonArguments {
  std::string folder;
};

void rotate_key_command(const RotateArguments& arguments) {
  const ProjectFolder project(arguments.folder);
  // A server that is running would go on with the old key.
  const FolderLock lock(project.path());
  const std::optional<std::string> origin = last_served_origin(project.path());
  const KeyChain keys = rotate_key(project.key_file());
  const std::string link = origin ? keys.invite_at(*origin).link() : "";
  std::cerr << "Serve the project again, and volunteers follow the new key by themselves. Make a new backup, and "
               "replace any copy of project.key: they hold the old key.\n";
  const Json document = {{"project", keys.name()}, {"key", keys.current()}, {"link", origin ? Json(link) : Json()}};
  const std::string sentence = origin ? "Rotated the key. Give out this link from now on: " + link : "Rotated the key.";
  std::cout << (arguments.json ? to_text(document) : sentence) << '\n';
}

}  // namespace

void add_rotate_key_command(CommandLine& line) {
  line.add("rotate-key", "Give a project a new key, which its volunteers follow", "rotate-key poems",
           rotate_key_command, [](CommandOptions& command, RotateArguments& arguments) {
             command.text("DIR", arguments.folder, "The project folder, while it is not served").required();
           });
}

}  // namespace lullwork
