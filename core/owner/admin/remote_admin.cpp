#include "core/owner/admin/remote_admin.h"

#include "core/crypto/certificate.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {
// A challenge goes stale only when another of the owner's commands has used it, so few attempts are needed.
constexpr int max_attempts = 20;
}  // namespace

RemoteAdmin::RemoteAdmin(std::string origin, SigningKey key, const TransportFactory& make_transport)
    : origin_(std::move(origin)), key_(std::move(key)), transport_(make_transport(tls_pin(key_.public_key()))) {}

std::string RemoteAdmin::request(std::string_view route, std::string json) {
  TransportResponse response;
  try {
    response = transport_->send(
        {.method = json.empty() ? "GET" : "POST", .url = origin_ + std::string(route), .json = std::move(json)}, {});
  } catch (const WrongServer&) {
    fail<WrongServer>("The server at {} does not hold this key. If the key was rotated, give the new project.key.",
                      origin_);
  }
  if (response.status == 200) return std::move(response.body);
  const Refusal refusal = decode_refusal(response.status, response.body);
  if (response.status >= 500) fail<NetworkError>("{} is not available. {}", origin_, refusal.what());
  throw Refusal(refusal);
}

AdminResult RemoteAdmin::send(const AdminCommand& command) {
  const PublicKey& project = key_.public_key();
  SignedAdminCommand signed_command{.nonce = random_token(), .command = command};
  for (int attempt = 1;; ++attempt) {
    signed_command.challenge = open_challenge(request(challenge_route, ""), project);
    try {
      return open_admin_result(request(admin_command_route, sign(key_, project, signed_command)), project,
                               signed_command.nonce);
    } catch (const Refusal& refusal) {
      if (!refusal.is(RefusalCode::stale_challenge) || attempt == max_attempts) throw;
    } catch (const NetworkError& error) {
      // The command is not sent again, because a server that has restarted would carry it out a second time.
      fail<NetworkError>("{} The command may have been carried out, so check before you repeat it.", error.what());
    }
  }
}

}  // namespace lullwork
