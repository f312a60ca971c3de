#include "core/server/guards/read_gate.h"

#include "core/base/binary.h"
#include "core/base/json.h"
#include "core/crypto/hmac.h"
#include "core/crypto/sha256.h"

namespace lullwork {
namespace {

// Released clients expect an object in the manifest's place, and read no further once they see a refusal.
constexpr const char* no_manifest = "{}";
constexpr std::string_view token_scheme = "Bearer ";

Refusal refusal_of_stranger(Coordinator& coordinator, const std::string& volunteer) {
  const Verdicts verdicts = coordinator.verdicts(volunteer, max_json_integer);
  if (verdicts.standing == name_of(Standing::banned)) return {refused::banned, verdicts.reason};
  return {refused::invite_needed,
          "This project admits volunteers by invite only. Ask its owner for a link with an invite."};
}

LeaseOutcome turned_away(const Refusal& refusal) {
  return {{.manifest = no_manifest, .reason = refusal.what(), .refusal = refusal.code()}};
}

}  // namespace

std::string metrics_token(const SigningKey& project) { return to_hex(hmac_sha256(project.seed(), "lullwork/metrics")); }

LeaseOutcome lease_if_readable(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request, double uptime) {
  if (!coordinator.is_invite_only()) return coordinator.lease(request, uptime);
  const bool is_member = coordinator.may_read(request.volunteer);
  if (is_member && request.message.stamps_reads) return coordinator.lease(request, uptime);
  // It may have been given a seat while the project was open.
  coordinator.release({request.volunteer, {request.message.device}}, uptime);
  if (!is_member) return turned_away(refusal_of_stranger(coordinator, request.volunteer));
  return turned_away({refused::client_too_old,
                      "This project is invite-only, and your version of Lullwork cannot prove that you are a member "
                      "when it downloads. Update Lullwork."});
}

std::string manifest_for(Coordinator& coordinator, const std::string& volunteer) {
  return coordinator.may_read(volunteer) ? coordinator.manifest() : no_manifest;
}

ReadGate::ReadGate(const ProjectSetup& setup, SharedCoordinator& shared, RequestGuard& guard)
    : project_(setup.succession.name()),
      owner_(setup.key.public_key()),
      token_hash_(sha256(metrics_token(setup.key))),
      shared_(shared),
      guard_(guard) {}

bool ReadGate::is_invite_only() {
  return shared_.with([](Coordinator& coordinator, double) { return coordinator.is_invite_only(); });
}

void ReadGate::require_reader(const HttpRequest& request, const std::string& subject) {
  if (!is_invite_only()) return;
  const std::optional<Nonce> stamp = open_read_stamp(request.authorization, project_, request.path);
  if (!stamp) {
    // A released client shows this sentence, since it cannot stamp a read.
    Refusal refusal(refused::members_only,
                    "This project is invite-only, and shows that only to its members. If you are one or have an "
                    "invite, update Lullwork.");
    refusal.ticket = guard_.ticket();
    throw Refusal(refusal);
  }
  const std::string& reader = stamp->volunteer;
  if (reader != owner_ && reader != subject) {
    shared_.with([&](Coordinator& coordinator, double) {
      if (!coordinator.may_read(reader)) throw refusal_of_stranger(coordinator, reader);
    });
  }
  guard_.admit_read(*stamp);
}

// By their hashes, so that the time which the comparison takes says nothing about the token.
bool ReadGate::has_metrics_token(const HttpRequest& request) const {
  const std::string_view header = request.authorization;
  return header.starts_with(token_scheme) && sha256(trimmed(header.substr(token_scheme.size()))) == token_hash_;
}

// In front of an open project, the token may be a proxy's own.
void ReadGate::refuse_wrong_token(const HttpRequest& request) {
  if (request.authorization.starts_with(token_scheme) && !has_metrics_token(request) && is_invite_only())
    throw Refusal(refused::members_only, "That is not this project's token. lullwork metrics-token prints it.");
}

}  // namespace lullwork
