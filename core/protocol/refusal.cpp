#include "core/protocol/refusal.h"

#include <nlohmann/json.hpp>

#include "core/protocol/messages/payloads.h"
#include "core/protocol/signing/nonce.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {

int http_status_of(RefusalCode code) {
  switch (code) {
    case RefusalCode::malformed:
    case RefusalCode::newer_version:
      return 400;
    case RefusalCode::unsigned_message:
    case RefusalCode::bad_signature:
    case RefusalCode::members_only:
      return 401;
    case RefusalCode::wrong_project:
    case RefusalCode::not_your_lease:
    case RefusalCode::not_the_owner:
    case RefusalCode::stale_challenge:
    case RefusalCode::stale_nonce:
    case RefusalCode::invite_needed:
    case RefusalCode::invite_unknown:
    case RefusalCode::invite_expired:
    case RefusalCode::invite_used_up:
    case RefusalCode::invite_revoked:
    case RefusalCode::banned:
    case RefusalCode::quarantined:
    case RefusalCode::client_too_old:
      return 403;
    case RefusalCode::not_found:
      return 404;
    case RefusalCode::already_settled:
      return 409;
    case RefusalCode::oversized:
      return 413;
    case RefusalCode::wrong_offset:
      return 416;
    case RefusalCode::altered:
    case RefusalCode::misshapen:
    case RefusalCode::not_finite:
      return 422;
    case RefusalCode::too_many_requests:
      return 429;
    case RefusalCode::unavailable:
      return 503;
    case RefusalCode::unknown:
      break;
  }
  return 500;
}

Refusal refusal_for(const Error& error, RefusalCode otherwise) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return *refusal;
  if (dynamic_cast<const NewerFormat*>(&error) != nullptr) return {RefusalCode::newer_version, error.what()};
  if (dynamic_cast<const NotFinite*>(&error) != nullptr) return {RefusalCode::not_finite, error.what()};
  return {otherwise, error.what()};
}

std::string encode_refusal(const Refusal& refusal) {
  Json json = {{"error", refusal.code_name()}, {"reason", refusal.what()}};
  if (!refusal.ticket.empty()) json["ticket"] = refusal.ticket;
  return versioned_text(std::move(json));
}

Refusal decode_refusal(int http_status, std::string_view body) {
  try {
    const Json json = parse_versioned(body, "refusal");
    Refusal refusal(text_field(json, "error"), http_status, printable(text_field(json, "reason", max_reason_bytes)));
    if (has_field(json, "ticket")) refusal.ticket = hex_field(json, "ticket", nonce_token_bytes);
    return refusal;
  } catch (const Error&) {
    return {name_of(RefusalCode::unknown), http_status,
            formatted("The server answered with HTTP status {}.", http_status)};
  }
}

}  // namespace lullwork
