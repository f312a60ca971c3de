#include "core/engine/backend/readiness.h"

#include "core/base/text/text.h"

namespace lullwork {

std::string first_failure(const std::vector<SelfTestCheck>& checks) {
  for (const SelfTestCheck& check : checks) {
    if (check.passed()) continue;
    if (!check.complaint.empty()) return formatted("{}: {}", check.what, check.complaint.substr(0, 400));
    return formatted("{}: off by {:.2g}, limit {:.2g}", check.what, check.difference, check.limit);
  }
  return "";
}

}  // namespace lullwork
