// The routes by which an owner administers a served project, and by which a volunteer redeems an invite.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/http/http_server.h"

namespace lullwork {

// Nothing, if the request is for another route. Throws a Refusal.
std::optional<HttpResponse> answer_admin(const HttpRequest& request, SharedCoordinator& shared, const SigningKey& key,
                                         const PublicKey& project);

}  // namespace lullwork
