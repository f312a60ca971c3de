#include "core/coordinator/admin_routes.h"

namespace lullwork {

std::optional<HttpResponse> answer_admin(const HttpRequest& /*request*/, SharedCoordinator& /*shared*/,
                                         const SigningKey& /*key*/) {
  return std::nullopt;
}

}  // namespace lullwork
