// How a client's calls reach the project: under its current key, stamped, and no faster than it allows.
#include "core/base/text/translation.h"
#include "core/crypto/certificate.h"
#include "core/net/reach.h"
#include "core/protocol/refusal.h"
#include "core/protocol/signing/nonce.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

// The first may lack a ticket, and a busy server may have moved on by the second.
constexpr int stamp_tries = 3;

HttpCall asking_for_keys(const Invite& invite) {
  return {.url = invite.origin + keys_route, .max_answer_bytes = max_succession_bytes};
}

[[noreturn]] void fail_for_foreign_answer(const Invite& invite) {
  fail<NetworkError>("Something else answers at {} now, such as a network's login page.", invite.origin);
}

// A sound request gets these only if it was altered on its way, or was led to another project's server.
bool is_fault_of_the_way(const Refusal& refusal) {
  return refusal.is(refused::malformed) || refusal.is(refused::unsigned_message) ||
         refusal.is(refused::bad_signature) || refusal.is(refused::wrong_project);
}

}  // namespace

std::string ProjectClient::address() const {
  return reach_of(peer_) > reach_of(invite_.origin) ? peer_ : invite_.origin;
}

Transport& ProjectClient::transport() {
  if (const std::string key = known_->key(); key != pinned_key_) {
    transport_ = make_transport_(tls_pin(key));
    pinned_key_ = key;
  }
  return *transport_;
}

HttpAnswer ProjectClient::reach_server(const HttpCall& call, const std::stop_token& stop) {
  try {
    return transport().send(call, stop);
  } catch (const WrongServer& wrong) {
    std::string why = wrong.what();
    try {
      // The succession proves itself, so anybody may tell it.
      HttpCall asking = asking_for_keys(invite_);
      asking.patience_seconds = call.patience_seconds;
      const HttpAnswer answer = make_transport_(any_project_pin)->send(asking, stop);
      const KeyChain succession = decode_succession(answer.body, invite_.project_key);
      why = formatted("Refused the server at {}. {}", invite_.origin, unrelated_key_sentence());
      known_->follow(succession);
    } catch (const Error&) {
      throw WrongServer(why);
    }
    if (known_->key() == pinned_key_) throw;
  }
  return transport().send(call, stop);
}

std::string ProjectClient::exchange(const HttpCall& call, const std::stop_token& stop) {
  HttpAnswer answer;
  try {
    answer = reach_server(call, stop);
  } catch (const WrongServer&) {
    if (!reached_once_) throw;
    fail_for_foreign_answer(invite_);
  }
  reached_once_ = true;
  peer_ = answer.peer;
  if (answer.status == 200 || answer.status == 206) {
    // A page in the project's place must not keep a project that is gone from going dormant.
    if (call.download_to || answer.body.starts_with('{')) known_->note_answer();
    return std::move(answer.body);
  }
  const Refusal refusal = decode_refusal(answer.status, answer.body);
  if (answer.status == 429 || answer.status >= 500) {
    if (answer.retry_after_seconds > 0) known_->wait_for(static_cast<double>(answer.retry_after_seconds));
    fail<NetworkError>("{} is not available. {}", invite_.origin, refusal.what());
  }
  if (call.upload_from && answer.status == refused::oversized.http_status)
    throw Refusal(refused::oversized, refusal.what());
  if (refusal.is_foreign()) {
    fail<NetworkError>("A proxy or a firewall answered in place of {}, with HTTP status {}.", invite_.origin,
                       answer.status);
  }
  if (is_fault_of_the_way(refusal))
    fail<NetworkError>("A request did not reach the project at {} as it was sent. {}", invite_.origin, refusal.what());
  throw Refusal(refusal);
}

std::string ProjectClient::get(std::string_view path, HttpCall call) {
  get_ready();
  call.url = invite_.origin + std::string(path);
  for (int tries = 0; tries < stamp_tries; ++tries) {
    if (reader_ && known_->asks_who_reads())
      call.authorization = read_stamp(*reader_, invite_.project_key, path, known_->ticket());
    try {
      return exchange(call, stop_);
    } catch (const Refusal& refusal) {
      const bool wants_stamp = refusal.is(refused::members_only) || refusal.is(refused::stale_stamp);
      if (refusal.is(refused::banned) || refusal.is(refused::invite_needed) || (wants_stamp && !reader_))
        throw NotAdmitted(refusal.what(), refusal.is(refused::invite_needed));
      if (!wants_stamp) throw;
      known_->note_ticket(refusal.ticket);
      known_->note_asking_who_reads();
    }
  }
  fail<NetworkError>(
      "{} did not take this PC's proof of membership. It is too busy, or a proxy drops the "
      "Authorization header.",
      invite_.origin);
}

std::string ProjectClient::post(std::string_view path, const SigningKey& identity, const std::string& envelope) {
  get_ready();
  return send_stamped({.method = "POST", .url = invite_.origin + std::string(path), .json = envelope}, identity, stop_);
}

void ProjectClient::get_ready() {
  if (known_->seconds_to_wait() > 0)
    throw NetworkError(translate("work", "{} has asked for a pause.").with(invite_.origin));
  if (known_->awaits_succession()) learn_keys();
}

std::string ProjectClient::send_stamped(HttpCall call, const SigningKey& identity, const std::stop_token& stop) {
  const std::string envelope = call.json;
  for (int tries = 0; tries < stamp_tries; ++tries) {
    if (const std::string ticket = known_->ticket(); !ticket.empty()) call.json = stamped(identity, envelope, ticket);
    try {
      return exchange(call, stop);
    } catch (const Refusal& refusal) {
      if (!refusal.is(refused::stale_stamp)) throw;
      known_->note_ticket(refusal.ticket);
    }
  }
  // No Refusal, which would cost a finished unit its result.
  throw NetworkError(translate("work", "{} is too busy to take the request.").with(invite_.origin));
}

void ProjectClient::learn_keys() {
  try {
    const std::string body = exchange(asking_for_keys(invite_), stop_);
    if (!body.starts_with('{')) fail_for_foreign_answer(invite_);
    known_->follow(decode_succession(body, invite_.project_key));
  } catch (const NetworkError&) {
    throw;
  } catch (const WrongServer&) {
    throw;
  } catch (const Error& error) {
    fail<WrongServer>("Refused what {} sent. {}", invite_.origin, error.what());
  }
}

// Behind a proxy that ends TLS, a signature is the first sign of a new key.
std::string ProjectClient::key_for(const std::string& envelope) {
  const std::string signer = signer_of(envelope);
  if (signer.empty()) fail_for_foreign_answer(invite_);
  if (signer != known_->key()) learn_keys();
  return known_->key();
}

}  // namespace lullwork
