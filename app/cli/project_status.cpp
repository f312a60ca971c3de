#include "app/cli/project_status.h"

#include "core/owner/project/project_folder.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {

ProjectStatus status_of(const std::string& folder_or_link, const std::string& key_file) {
  if (!looks_like_link(folder_or_link)) return ProjectFolder(folder_or_link).status();
  ProjectClient client(parse_invite(folder_or_link), curl_transport);
  if (key_file.empty()) return client.status();
  client.read_as(SigningKey::load(key_file));
  ProjectStatus status = client.status();
  if (status.withheld) fail("{} is neither the project's current key nor a member's identity.", key_file);
  return status;
}

}  // namespace lullwork
