#include "core/owner/admin/remote_orders.h"

#include "core/crypto/certificate.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {
// Each loss of a challenge means that another of the owner's orders got through.
constexpr int max_tries = 20;
}  // namespace

RemoteOrders::RemoteOrders(std::string origin, SigningKey key, const TransportFactory& make_transport)
    : origin_(std::move(origin)), key_(std::move(key)), transport_(make_transport(tls_pin(key_.public_key()))) {}

std::string RemoteOrders::call(std::string_view route, std::string json) {
  HttpAnswer answer;
  try {
    answer = transport_->send(
        {.method = json.empty() ? "GET" : "POST", .url = origin_ + std::string(route), .json = std::move(json)}, {});
  } catch (const WrongServer&) {
    fail<WrongServer>("The server at {} does not hold this key. If the key was rotated, give the new project.key.",
                      origin_);
  }
  if (answer.status == 200) return std::move(answer.body);
  const Refusal refusal = decode_refusal(answer.status, answer.body);
  if (answer.status >= 500) fail<NetworkError>("{} is not available. {}", origin_, refusal.what());
  throw Refusal(refusal);
}

OrderOutcome RemoteOrders::send(const Order& order) {
  const std::string& project = key_.public_key();
  SignedOrder signed_order{.nonce = random_token(), .order = order};
  for (int tries = 1;; ++tries) {
    signed_order.challenge = open_challenge(call(challenge_route, ""), project);
    try {
      return open_outcome(call(order_route, sign(key_, project, signed_order)), project, signed_order.nonce);
    } catch (const Refusal& refusal) {
      if (!refusal.is(refused::stale_challenge) || tries == max_tries) throw;
    } catch (const NetworkError& error) {
      // A server that has restarted would carry it out a second time.
      fail<NetworkError>("{} The order may have been carried out, so look before you repeat it.", error.what());
    }
  }
}

}  // namespace lullwork
