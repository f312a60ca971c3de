#include "core/protocol/client_version.h"

#include "core/base/version.h"

namespace lullwork {

std::string why_too_old(std::string_view client, std::string_view oldest) {
  if (!is_older(client, oldest)) return "";
  return formatted("This project needs Lullwork {} or later, and yours {}. Update Lullwork.", oldest,
                   is_version(client) ? formatted("is {}", client) : "does not name its version");
}

void require_recent_client(std::string_view oldest) {
  const std::string reason = why_too_old(this_version(), oldest);
  if (!reason.empty()) throw ClientTooOld(download_page().empty() ? reason : reason + " It is at " + download_page());
}

}  // namespace lullwork
