#include "app/cli/project_status.h"

#include "core/owner/project_folder.h"
#include "core/volunteer/project_client.h"

namespace lullwork {

ProjectStatus status_of(const std::string& folder_or_link) {
  return looks_like_link(folder_or_link) ? ProjectClient(parse_invite(folder_or_link), curl_transport).status()
                                         : ProjectFolder(folder_or_link).status();
}

}  // namespace lullwork
