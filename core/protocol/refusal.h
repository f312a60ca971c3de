// A Refusal says that the server will not honour a request, with a code for programs and a reason for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/enum_names.h"
#include "core/base/error.h"

namespace lullwork {

enum class RefusalCode : uint8_t {
  malformed,
  newer_version,
  unsigned_message,
  bad_signature,
  members_only,
  wrong_project,
  not_your_lease,
  not_the_owner,
  stale_challenge,
  stale_nonce,
  invite_needed,
  invite_unknown,
  invite_expired,
  invite_used_up,
  invite_revoked,
  banned,
  quarantined,
  client_too_old,
  not_found,
  already_settled,
  oversized,
  wrong_offset,
  altered,
  misshapen,
  not_finite,
  too_many_requests,
  unavailable,
  // The code comes from a later Lullwork, or the refusal is foreign.
  unknown
};

constexpr auto enum_names(RefusalCode /*tag*/) {
  return std::array{
      "malformed",      "newer_version",     "unsigned",        "bad_signature", "members_only",  "wrong_project",
      "not_your_lease", "not_the_owner",     "stale_challenge", "stale_stamp",   "invite_needed", "invite_unknown",
      "invite_expired", "invite_used_up",    "invite_revoked",  "banned",        "quarantined",   "client_too_old",
      "not_found",      "already_settled",   "oversized",       "wrong_offset",  "altered",       "misshapen",
      "not_finite",     "too_many_requests", "unavailable",     "unknown"};
}

// Returns the HTTP status with which a server sends the code.
int http_status_of(RefusalCode code);

class Refusal : public Error {
 public:
  Refusal(RefusalCode code, const std::string& reason) : Refusal(name_of(code), http_status_of(code), reason) {}
  // This form is for a refusal that was received, whose code this Lullwork may not know.
  Refusal(std::string code_name, int http_status, const std::string& reason)
      : Error(reason), code_name_(std::move(code_name)), http_status_(http_status) {}

  RefusalCode code() const { return enum_or_unknown<RefusalCode>(code_name_); }
  // Returns the code as it stands on the wire, even if it is unknown.
  const std::string& code_name() const { return code_name_; }
  int http_status() const { return http_status_; }
  bool is(RefusalCode other) const { return code() == other; }
  // Returns true for a missing or unusable invite, also where a later Lullwork has added the code.
  bool is_about_invite() const { return code_name_.starts_with("invite_"); }
  // Returns true if something other than a Lullwork server wrote the refusal, such as a proxy or a firewall.
  bool is_foreign() const { return code_name_ == name_of(RefusalCode::unknown); }

  // With stale_nonce and members_only, this is the ticket for the next attempt's nonce.
  std::string ticket;
  // This comes with too_many_requests, and from a server that is overloaded. It travels in the Retry-After header.
  int64_t retry_after_seconds = 0;

 private:
  std::string code_name_;
  int http_status_;
};

// Turns an error from reading untrusted data into a refusal. The code is `otherwise` unless the error's type gives one.
Refusal refusal_for(const Error& error, RefusalCode otherwise);

std::string encode_refusal(const Refusal& refusal);
// A body that is not ours, such as a proxy's error page, gives a foreign refusal.
Refusal decode_refusal(int http_status, std::string_view body);

}  // namespace lullwork
