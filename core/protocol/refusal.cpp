#include "core/protocol/refusal.h"

#include <nlohmann/json.hpp>

#include "core/protocol/messages/payloads.h"
#include "core/protocol/signing/nonce.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {

Refusal refusal_for(const Error& error, RefusalKind otherwise) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return *refusal;
  if (dynamic_cast<const NewerFormat*>(&error) != nullptr) return {refused::newer_version, error.what()};
  if (dynamic_cast<const NotFinite*>(&error) != nullptr) return {refused::not_finite, error.what()};
  return {otherwise, error.what()};
}

std::string encode_refusal(const Refusal& refusal) {
  Json json = {{"error", refusal.code()}, {"reason", refusal.what()}};
  if (!refusal.ticket.empty()) json["ticket"] = refusal.ticket;
  return versioned_text(std::move(json));
}

Refusal decode_refusal(int http_status, std::string_view body) {
  try {
    const Json json = parse_versioned(body, "refusal");
    Refusal refusal(text_field(json, "error"), http_status, printable(text_field(json, "reason", max_reason_bytes)));
    if (has_field(json, "ticket")) refusal.ticket = hex_field(json, "ticket", stamp_token_bytes);
    return refusal;
  } catch (const Error&) {
    return {Refusal::foreign_code, http_status, formatted("The server answered with HTTP status {}.", http_status)};
  }
}

}  // namespace lullwork
