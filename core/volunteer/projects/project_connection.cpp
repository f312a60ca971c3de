#include "core/volunteer/projects/project_connection.h"

#include <utility>

#include "core/base/text/translation.h"
#include "core/crypto/certificate.h"
#include "core/net/reach.h"
#include "core/protocol/refusal.h"
#include "core/protocol/signing/nonce.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {

// The first attempt may lack a ticket, and a busy server's ticket may be stale by the second.
constexpr int nonce_attempts = 3;

TransportRequest key_chain_request(const Invite& invite) {
  return {
      .url = invite.origin + keys_route, .max_response_bytes = max_key_chain_bytes, .least_reach = invite.least_reach};
}

[[noreturn]] void fail_for_foreign_response(const Invite& invite) {
  fail<NetworkError>("Something else answers at {} now, such as a network's login page.", invite.origin);
}

// A valid request gets these refusals only if it was altered on its way, or was routed to another project's server.
bool was_altered_in_transit(const Refusal& refusal) {
  return refusal.is(RefusalCode::malformed) || refusal.is(RefusalCode::unsigned_message) ||
         refusal.is(RefusalCode::bad_signature) || refusal.is(RefusalCode::wrong_project);
}

}  // namespace

ProjectConnection::ProjectConnection(Invite invite, TransportFactory make_transport, std::stop_token stop,
                                     std::shared_ptr<KnownProject> known)
    : invite_(std::move(invite)),
      make_transport_(std::move(make_transport)),
      known_(known ? std::move(known) : std::make_shared<KnownProject>(invite_)),
      stop_(std::move(stop)) {}

std::string ProjectConnection::address() const {
  return reach_of(peer_) > reach_of(invite_.origin) ? peer_ : invite_.origin;
}

Transport& ProjectConnection::transport() {
  if (const PublicKey key = known_->key(); key != pinned_key_) {
    transport_ = make_transport_(tls_pin(key));
    pinned_key_ = key;
  }
  return *transport_;
}

TransportResponse ProjectConnection::send_following_rotation(const TransportRequest& request,
                                                             const std::stop_token& stop) {
  try {
    return transport().send(request, stop);
  } catch (const WrongServer& wrong) {
    std::string why = wrong.what();
    try {
      // A key chain proves itself by its signatures, so it may come from any server.
      TransportRequest for_keys = key_chain_request(invite_);
      for_keys.idle_timeout_seconds = request.idle_timeout_seconds;
      const TransportResponse response = make_transport_(any_project_pin)->send(for_keys, stop);
      const KeyChain chain = decode_key_chain(response.body, invite_.project_key);
      why = formatted("Refused the server at {}. {}", invite_.origin, unrelated_key_sentence());
      known_->follow(chain);
    } catch (const Error&) {
      throw WrongServer(why);
    }
    if (known_->key() == pinned_key_) throw;
  }
  return transport().send(request, stop);
}

std::string ProjectConnection::exchange(TransportRequest request, const std::stop_token& stop) {
  request.least_reach = invite_.least_reach;
  TransportResponse response;
  try {
    response = send_following_rotation(request, stop);
  } catch (const WrongServer&) {
    if (!reached_once_) throw;
    fail_for_foreign_response(invite_);
  } catch (const ProxyError&) {
    // The user must see this cause, which "offline" would hide.
    throw;
  } catch (const NetworkError& error) {
    throw ProjectUnreachable(error.what());
  }
  reached_once_ = true;
  peer_ = response.peer;
  if (response.status == 200 || response.status == 206) {
    // A web page at the project's address must not keep a project that is gone from going dormant.
    if (request.download_to || response.body.starts_with('{')) known_->record_answer();
    return std::move(response.body);
  }
  const Refusal refusal = decode_refusal(response.status, response.body);
  if (response.status == 429 || response.status >= 500) {
    if (response.retry_after_seconds > 0) known_->wait_for(static_cast<double>(response.retry_after_seconds));
    fail<NetworkError>("{} is not available. {}", invite_.origin, refusal.what());
  }
  if (request.upload_from && response.status == http_status_of(RefusalCode::oversized))
    throw Refusal(RefusalCode::oversized, refusal.what());
  if (refusal.is_foreign()) {
    fail<NetworkError>("A proxy or a firewall answered in place of {}, with HTTP status {}.", invite_.origin,
                       response.status);
  }
  if (was_altered_in_transit(refusal))
    fail<NetworkError>("A request did not reach the project at {} as it was sent. {}", invite_.origin, refusal.what());
  throw Refusal(refusal);
}

std::string ProjectConnection::get(std::string_view path, TransportRequest request) {
  prepare();
  request.url = invite_.origin + std::string(path);
  for (int attempt = 0; attempt < nonce_attempts; ++attempt) {
    if (reader_ && known_->needs_authenticated_reads())
      request.authorization = read_authorization(*reader_, invite_.project_key, path, known_->ticket());
    try {
      return exchange(request, stop_);
    } catch (const Refusal& refusal) {
      const bool wants_nonce = refusal.is(RefusalCode::members_only) || refusal.is(RefusalCode::stale_nonce);
      if (refusal.is(RefusalCode::banned) || refusal.is(RefusalCode::invite_needed) || (wants_nonce && !reader_))
        throw NotAdmitted(refusal.what(), refusal.is(RefusalCode::invite_needed));
      if (!wants_nonce) throw;
      known_->set_ticket(refusal.ticket);
      known_->require_authenticated_reads();
    }
  }
  fail<NetworkError>(
      "{} did not take this PC's proof of membership. It is too busy, or a proxy drops the "
      "Authorization header.",
      invite_.origin);
}

std::string ProjectConnection::put(std::string_view path, TransportRequest request) {
  request.method = "PUT";
  request.url = invite_.origin + std::string(path);
  return exchange(request, stop_);
}

std::string ProjectConnection::post(std::string_view path, const SigningKey& identity, const std::string& envelope) {
  prepare();
  return send_with_nonce({.method = "POST", .url = invite_.origin + std::string(path), .json = envelope}, identity,
                         stop_);
}

void ProjectConnection::post_on_leaving(std::string_view path, const SigningKey& identity,
                                        const std::string& envelope) {
  send_with_nonce(
      {.method = "POST", .url = invite_.origin + std::string(path), .json = envelope, .idle_timeout_seconds = 2},
      identity, {});
}

void ProjectConnection::prepare() {
  if (known_->seconds_to_wait() > 0)
    throw NetworkError(translate("work", "{} has asked for a pause.").with(invite_.origin));
  if (known_->awaits_key_chain()) fetch_key_chain();
}

std::string ProjectConnection::send_with_nonce(TransportRequest request, const SigningKey& identity,
                                               const std::stop_token& stop) {
  const std::string envelope = request.json;
  for (int attempt = 0; attempt < nonce_attempts; ++attempt) {
    if (const std::string ticket = known_->ticket(); !ticket.empty())
      request.json = with_nonce(identity, envelope, ticket);
    try {
      return exchange(request, stop);
    } catch (const Refusal& refusal) {
      if (!refusal.is(RefusalCode::stale_nonce)) throw;
      known_->set_ticket(refusal.ticket);
    }
  }
  // This must not be a Refusal, which would make the session drop a finished result.
  throw NetworkError(translate("work", "{} is too busy to take the request.").with(invite_.origin));
}

void ProjectConnection::fetch_key_chain() {
  try {
    const std::string body = exchange(key_chain_request(invite_), stop_);
    if (!body.starts_with('{')) fail_for_foreign_response(invite_);
    known_->follow(decode_key_chain(body, invite_.project_key));
  } catch (const NetworkError&) {
    throw;
  } catch (const WrongServer&) {
    throw;
  } catch (const Error& error) {
    fail<WrongServer>("Refused what {} sent. {}", invite_.origin, error.what());
  }
}

// Behind a proxy that terminates TLS, a signature is the first sign of a new key.
PublicKey ProjectConnection::key_for(const std::string& envelope) {
  const PublicKey signer = signer_of(envelope);
  if (signer.empty()) fail_for_foreign_response(invite_);
  if (signer != known_->key()) fetch_key_chain();
  return known_->key();
}

}  // namespace lullwork
