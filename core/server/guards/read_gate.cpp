#include "core/server/guards/read_gate.h"

#include "core/base/binary.h"
#include "core/base/json.h"
#include "core/crypto/hmac.h"
#include "core/crypto/sha256.h"
#include "core/protocol/messages/credit_messages.h"

namespace lullwork {
namespace {

// Lullwork 0.1.0 expects an object in the manifest's place, and reads no further once it sees a refusal.
constexpr const char* no_manifest = "{}";
constexpr std::string_view token_scheme = "Bearer ";

Refusal refusal_of_stranger(Coordinator& coordinator, const PublicKey& volunteer) {
  const CreditReport report = coordinator.credit_report(volunteer, max_json_integer);
  if (report.standing == Standing::banned) return {RefusalCode::banned, report.reason};
  return {RefusalCode::invite_needed,
          "This project admits volunteers by invite only. Ask its owner for a link with an invite."};
}

LeaseOutcome refused_lease(const Refusal& refusal) {
  return {{.manifest = no_manifest, .reason = refusal.what(), .refusal = refusal.code()}};
}

}  // namespace

std::string metrics_token(const SigningKey& project) { return to_hex(hmac_sha256(project.seed(), "lullwork/metrics")); }

LeaseOutcome lease_if_readable(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request, double uptime) {
  if (!coordinator.admission().is_invite_only()) return coordinator.lease(request, uptime);
  const bool is_member = coordinator.admission().may_read(request.volunteer);
  if (is_member && request.message.authenticates_reads) return coordinator.lease(request, uptime);
  // The device may have been given a seat while the project was open.
  coordinator.leases().release({request.volunteer, {request.message.device}}, uptime);
  if (!is_member) return refused_lease(refusal_of_stranger(coordinator, request.volunteer));
  return refused_lease({RefusalCode::client_too_old,
                        "This project is invite-only, and your version of Lullwork cannot prove that you are a member "
                        "when it downloads. Update Lullwork."});
}

std::string manifest_if_readable(Coordinator& coordinator, const PublicKey& volunteer) {
  return coordinator.admission().may_read(volunteer) ? coordinator.manifest() : no_manifest;
}

ReadGate::ReadGate(const ProjectSetup& setup, SharedCoordinator& shared, RequestGuard& request_guard)
    : project_(setup.key_chain.name()),
      owner_(setup.key.public_key()),
      token_hash_(sha256(metrics_token(setup.key))),
      shared_(shared),
      request_guard_(request_guard) {}

bool ReadGate::is_invite_only() {
  return shared_.with([](Coordinator& coordinator, double) { return coordinator.admission().is_invite_only(); });
}

void ReadGate::require_reader(const HttpRequest& request, const PublicKey& subject) {
  if (!is_invite_only()) return;
  const std::optional<Nonce> nonce = open_read_authorization(request.authorization, project_, request.path);
  if (!nonce) {
    // Lullwork 0.1.0 cannot authenticate a read, and shows this message to its user.
    Refusal refusal(RefusalCode::members_only,
                    "This project is invite-only, and shows that only to its members. If you are one or have an "
                    "invite, update Lullwork.");
    refusal.ticket = request_guard_.current_ticket();
    throw Refusal(refusal);
  }
  const PublicKey& reader = nonce->volunteer;
  if (reader != owner_ && reader != subject) {
    shared_.with([&](Coordinator& coordinator, double) {
      if (!coordinator.admission().may_read(reader)) throw refusal_of_stranger(coordinator, reader);
    });
  }
  request_guard_.admit_read(*nonce);
}

// The hashes are compared, so that the time which the comparison takes says nothing about the token.
bool ReadGate::has_metrics_token(const HttpRequest& request) const {
  const std::string_view header = request.authorization;
  return header.starts_with(token_scheme) && sha256(trimmed(header.substr(token_scheme.size()))) == token_hash_;
}

// An open project ignores a wrong token, since the token may be meant for a proxy in front of it.
void ReadGate::refuse_wrong_token(const HttpRequest& request) {
  if (request.authorization.starts_with(token_scheme) && !has_metrics_token(request) && is_invite_only())
    throw Refusal(RefusalCode::members_only, "That is not this project's token. lullwork metrics-token prints it.");
}

}  // namespace lullwork
