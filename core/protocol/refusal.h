// A request that the server will not honour: a code for programs, and a reason for people.
#pragma once

#include "core/base/error.h"

namespace lullwork {

struct RefusalKind {
  const char* code;
  int http_status;
};

namespace refused {
constexpr RefusalKind malformed{"malformed", 400};
constexpr RefusalKind newer_version{"newer_version", 400};
constexpr RefusalKind unsigned_message{"unsigned", 401};
constexpr RefusalKind bad_signature{"bad_signature", 401};
constexpr RefusalKind members_only{"members_only", 401};
constexpr RefusalKind wrong_project{"wrong_project", 403};
constexpr RefusalKind not_your_lease{"not_your_lease", 403};
constexpr RefusalKind not_the_owner{"not_the_owner", 403};
constexpr RefusalKind stale_challenge{"stale_challenge", 403};
constexpr RefusalKind stale_stamp{"stale_stamp", 403};
constexpr RefusalKind invite_needed{"invite_needed", 403};
constexpr RefusalKind invite_unknown{"invite_unknown", 403};
constexpr RefusalKind invite_expired{"invite_expired", 403};
constexpr RefusalKind invite_used_up{"invite_used_up", 403};
constexpr RefusalKind invite_revoked{"invite_revoked", 403};
constexpr RefusalKind banned{"banned", 403};
constexpr RefusalKind quarantined{"quarantined", 403};
constexpr RefusalKind client_too_old{"client_too_old", 403};
constexpr RefusalKind not_found{"not_found", 404};
constexpr RefusalKind already_settled{"already_settled", 409};
constexpr RefusalKind oversized{"oversized", 413};
constexpr RefusalKind wrong_offset{"wrong_offset", 416};
constexpr RefusalKind altered{"altered", 422};
constexpr RefusalKind misshapen{"misshapen", 422};
constexpr RefusalKind not_finite{"not_finite", 422};
constexpr RefusalKind too_many_requests{"too_many_requests", 429};
constexpr RefusalKind unavailable{"unavailable", 503};
}  // namespace refused

class Refusal : public Error {
 public:
  Refusal(RefusalKind kind, const std::string& reason) : Refusal(kind.code, kind.http_status, reason) {}
  Refusal(std::string code, int http_status, const std::string& reason)
      : Error(reason), code_(std::move(code)), http_status_(http_status) {}

  const std::string& code() const { return code_; }
  int http_status() const { return http_status_; }
  bool is(RefusalKind kind) const { return code_ == kind.code; }
  // True if something other than a Lullwork server wrote it, such as a proxy or a firewall.
  bool is_foreign() const { return code_ == foreign_code; }

  static constexpr const char* foreign_code = "unknown";

  // With stale_stamp and members_only: the ticket for the next try.
  std::string ticket;
  // With too_many_requests, and from a server that is overloaded. It travels in a header.
  int64_t retry_after_seconds = 0;

 private:
  std::string code_;
  int http_status_;
};

// Names an error that was met while reading a stranger's data. `otherwise` stands where its type says no more.
Refusal refusal_for(const Error& error, RefusalKind otherwise);

std::string encode_refusal(const Refusal& refusal);
// A body that is not ours, such as a proxy's error page, gives a foreign refusal.
Refusal decode_refusal(int http_status, std::string_view body);

}  // namespace lullwork
