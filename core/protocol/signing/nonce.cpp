#include "core/protocol/signing/nonce.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

constexpr std::string_view authorization_scheme = "Lullwork ";

// Covering the envelope's signature covers its type, its project and its content.
std::string signed_bytes_of_post(const Nonce& nonce, const Json& envelope) {
  return signed_bytes("stamp", nonce.ticket + nonce.value + text_field(envelope, "signature"));
}

std::string signed_bytes_of_read(const Nonce& nonce, const PublicKey& project, std::string_view path) {
  return signed_bytes("read", formatted("{}{}{}{}", project, nonce.ticket, nonce.value, path));
}

void require_nonce_signature(const Nonce& nonce, std::string_view bytes, std::string_view signature) {
  if (!signature_is_valid(nonce.volunteer, bytes, signature))
    throw Refusal(RefusalCode::bad_signature, "The signature of the stamp is wrong: it was altered or forged.");
}

}  // namespace

std::string new_nonce_token() { return to_hex(secure_random_bytes(nonce_token_bytes)); }

std::string with_nonce(const SigningKey& volunteer, std::string_view envelope, const std::string& ticket) {
  Json json = parse_json_object(envelope, "message");
  const Nonce nonce{.ticket = ticket, .value = new_nonce_token()};
  const std::string signature = volunteer.sign(signed_bytes_of_post(nonce, json));
  json["stamp"] = {{"ticket", ticket}, {"nonce", nonce.value}, {"signature", signature}};
  return to_text(json);
}

RequestWithNonce open_nonce(std::string_view body) {
  Json json = parse_json_object(body, "message");
  if (!has_field(json, "signature") || !has_field(json, "key"))
    throw Refusal(RefusalCode::unsigned_message, "The message is not signed.");
  Nonce nonce{PublicKey(text_field(json, "key"))};
  if (has_field(json, "stamp")) {
    const Json& given = object_field(json, "stamp");
    nonce.ticket = hex_field(given, "ticket", nonce_token_bytes);
    nonce.value = hex_field(given, "nonce", nonce_token_bytes);
    require_nonce_signature(nonce, signed_bytes_of_post(nonce, json), text_field(given, "signature"));
  }
  json.erase("stamp");
  return {std::move(nonce), to_text(json)};
}

std::string read_authorization(const SigningKey& reader, const PublicKey& project, std::string_view path,
                               const std::string& ticket) {
  const Nonce nonce{reader.public_key(), ticket, new_nonce_token()};
  return formatted("{}{}.{}.{}.{}", authorization_scheme, nonce.volunteer, ticket, nonce.value,
                   reader.sign(signed_bytes_of_read(nonce, project, path)));
}

std::optional<Nonce> open_read_authorization(std::string_view authorization, const PublicKey& project,
                                             std::string_view path) {
  if (!authorization.starts_with(authorization_scheme)) return std::nullopt;
  std::string_view rest = authorization.substr(authorization_scheme.size());
  const auto take = [&](size_t bytes) {
    std::string digits(rest.substr(0, rest.find('.')));
    if (!is_hex(digits, bytes)) {
      throw Refusal(RefusalCode::malformed,
                    "The Authorization header must be \"Lullwork KEY.TICKET.NONCE.SIGNATURE\".");
    }
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
    return digits;
  };
  Nonce nonce{PublicKey(take(32)), take(nonce_token_bytes), take(nonce_token_bytes)};
  require_nonce_signature(nonce, signed_bytes_of_read(nonce, project, path), rest);
  return nonce;
}

}  // namespace lullwork
