#include "app/cli/arguments/project_arguments.h"

#include "core/base/error.h"
#include "core/owner/project/project_folder.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {

void declare_folder(CommandOptions& command, FolderArguments& arguments) {
  command.text("DIR", arguments.folder, "Use the project in this folder.").required();
}

void declare_project(CommandOptions& command, ProjectArguments& arguments) {
  command
      .text("PROJECT", arguments.project, "Name the project by its folder, or by an invite link together with --key.")
      .required();
  command.text("--key FILE", arguments.key_file,
               "With a link, sign the command with this copy of the folder's project.key.");
}

Administration administer(const ProjectArguments& arguments) {
  const std::string& project = arguments.project;
  if (!looks_like_link(project)) {
    if (!arguments.key_file.empty()) fail<UsageError>("--key goes with a link. A project's folder has its own key.");
    return Administration(Path(project));
  }
  if (arguments.key_file.empty())
    fail<UsageError>("A link is not enough to administer a project. Add --key FILE, a copy of its project.key.");
  return {parse_invite(project), arguments.key_file};
}

ProjectStatus status_of(const std::string& folder_or_link, const std::string& key_file) {
  if (!looks_like_link(folder_or_link)) return ProjectFolder(folder_or_link).status();
  ProjectClient client(parse_invite(folder_or_link), curl_transport);
  if (key_file.empty()) return client.status();
  client.read_as(SigningKey::load(key_file));
  ProjectStatus status = client.status();
  if (status.withheld) fail("{} is neither the project's current key nor a member's identity.", key_file);
  return status;
}

std::string checked_public_url(const std::string& url) {
  try {
    return url.empty() ? "" : parse_origin(url);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace lullwork
