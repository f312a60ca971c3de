#include "core/protocol/signing/nonce.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/binary.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

// The envelope's signature stands for its type, its project and its content.
std::string bytes_of(const Nonce& stamp, const Json& envelope) {
  return signed_bytes("stamp", stamp.ticket + stamp.nonce + text_field(envelope, "signature"));
}

constexpr std::string_view read_scheme = "Lullwork ";

std::string read_bytes_of(const Nonce& stamp, const std::string& project, std::string_view path) {
  return signed_bytes("read", formatted("{}{}{}{}", project, stamp.ticket, stamp.nonce, path));
}

}  // namespace

std::string new_stamp_token() { return to_hex(secure_random_bytes(stamp_token_bytes)); }

std::string stamped(const SigningKey& volunteer, std::string_view envelope, const std::string& ticket) {
  Json json = parse_json_object(envelope, "message");
  const Nonce stamp{.ticket = ticket, .nonce = new_stamp_token()};
  json["stamp"] = {{"ticket", ticket}, {"nonce", stamp.nonce}, {"signature", volunteer.sign(bytes_of(stamp, json))}};
  return to_text(json);
}

RequestWithNonce open_stamp(std::string_view body) {
  Json json = parse_json_object(body, "message");
  if (!has_field(json, "signature") || !has_field(json, "key"))
    throw Refusal(refused::unsigned_message, "The message is not signed.");
  Nonce stamp{text_field(json, "key")};
  if (has_field(json, "stamp")) {
    const Json& given = object_field(json, "stamp");
    stamp.ticket = hex_field(given, "ticket", stamp_token_bytes);
    stamp.nonce = hex_field(given, "nonce", stamp_token_bytes);
    if (!signature_is_valid(stamp.volunteer, bytes_of(stamp, json), text_field(given, "signature")))
      throw Refusal(refused::bad_signature, "The signature of the stamp is wrong: it was altered or forged.");
  }
  json.erase("stamp");
  return {std::move(stamp), to_text(json)};
}

std::string read_stamp(const SigningKey& reader, const std::string& project, std::string_view path,
                       const std::string& ticket) {
  const Nonce stamp{reader.public_key(), ticket, new_stamp_token()};
  return formatted("{}{}.{}.{}.{}", read_scheme, stamp.volunteer, ticket, stamp.nonce,
                   reader.sign(read_bytes_of(stamp, project, path)));
}

std::optional<Nonce> open_read_stamp(std::string_view authorization, const std::string& project,
                                     std::string_view path) {
  if (!authorization.starts_with(read_scheme)) return std::nullopt;
  std::string_view rest = authorization.substr(read_scheme.size());
  const auto take = [&](size_t bytes) {
    std::string digits(rest.substr(0, rest.find('.')));
    if (!is_hex(digits, bytes))
      throw Refusal(refused::malformed, "The Authorization header must be \"Lullwork KEY.TICKET.NONCE.SIGNATURE\".");
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
    return digits;
  };
  Nonce stamp{take(32), take(stamp_token_bytes), take(stamp_token_bytes)};
  if (!signature_is_valid(stamp.volunteer, read_bytes_of(stamp, project, path), rest))
    throw Refusal(refused::bad_signature, "The signature of the stamp is wrong: it was altered or forged.");
  return stamp;
}

}  // namespace lullwork
