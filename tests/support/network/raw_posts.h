// These helpers post a signed envelope unchanged, with the nonce that the server asks for.
#pragma once

#include "core/crypto/certificate.h"
#include "core/net/transport.h"
#include "core/protocol/invite.h"
#include "core/protocol/refusal.h"
#include "core/protocol/signing/nonce.h"

namespace lullwork {

inline TransportResponse post_raw(const Invite& invite, const std::string& route, const std::string& body) {
  const PublicKey& key = invite.current_key.empty() ? invite.project_key : invite.current_key;
  return curl_transport(tls_pin(key))->send({.method = "POST", .url = invite.origin + route, .json = body}, {});
}

// Returns the bare envelope if the server refuses it before asking for a nonce.
inline std::string with_requested_nonce(const Invite& invite, const SigningKey& who, const std::string& envelope) {
  const TransportResponse response = post_raw(invite, "/v1/result", envelope);
  const std::string ticket = decode_refusal(response.status, response.body).ticket;
  return ticket.empty() ? envelope : with_nonce(who, envelope, ticket);
}

inline TransportResponse post_with_nonce(const Invite& invite, const std::string& route, const SigningKey& who,
                                         const std::string& envelope) {
  return post_raw(invite, route, with_requested_nonce(invite, who, envelope));
}

}  // namespace lullwork
