#include "core/server/admin_routes.h"

#include "core/server/read_message.h"

namespace lullwork {
namespace {

std::string carry_out(const SignedOrder& signed_order, SharedCoordinator& shared, const SigningKey& key) {
  const OrderOutcome outcome = shared.gate().pass(signed_order, [&](const Order& order) {
    return shared.with([&](Coordinator& coordinator, double uptime) { return coordinator.obey(order, uptime); });
  });
  return sign(key, signed_order.nonce, outcome);
}

}  // namespace

std::optional<HttpResponse> answer_admin(const HttpRequest& request, SharedCoordinator& shared, const SigningKey& key,
                                         const std::string& project) {
  if (request.method == "GET" && request.path == challenge_route)
    return HttpResponse{200, sign_challenge(key, shared.gate().challenge())};
  if (request.method != "POST") return std::nullopt;
  if (request.path == order_route)
    return HttpResponse{200, carry_out(read_message(open_order, request.body, key.public_key()), shared, key)};
  if (request.path != "/v1/join") return std::nullopt;
  const FromVolunteer<Join> join = read_message(open_join, request.body, project);
  shared.with([&](Coordinator& coordinator, double) { coordinator.redeem(join); });
  return HttpResponse{200, encode_joined()};
}

}  // namespace lullwork
