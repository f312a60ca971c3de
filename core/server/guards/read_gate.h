// An invite-only project keeps its data and weights from strangers. These checks let only its members, its owner and
// the owner's monitor read them.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/http/http_server.h"
#include "core/server/guards/request_guard.h"

namespace lullwork {

// Returns the bearer token with which the owner's monitor reads all of /metrics and /healthz. It opens nothing else,
// and is derived from the project's current key.
std::string metrics_token(const SigningKey& project);

// Calls Coordinator::lease(), except that a volunteer who may not read the project gets neither a unit nor the
// manifest.
LeaseOutcome lease_if_readable(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request, double uptime);
// Returns the manifest for any other answer to a lease request, or a placeholder if the volunteer may not read it.
std::string manifest_if_readable(Coordinator& coordinator, const PublicKey& volunteer);

// Any thread may use a ReadGate, but not under the coordinator's lock.
class ReadGate {
 public:
  ReadGate(const ProjectSetup& setup, SharedCoordinator& shared, RequestGuard& request_guard);

  bool is_invite_only();
  // Throws a Refusal unless the project is open, or the request has a nonce from a member, the owner or `subject`.
  void require_reader(const HttpRequest& request, const PublicKey& subject = {});
  // This check does not wait for the coordinator's lock.
  bool has_metrics_token(const HttpRequest& request) const;
  // Throws a Refusal if an invite-only project is given another token, so that the monitor reports it.
  void refuse_wrong_token(const HttpRequest& request);

 private:
  PublicKey project_;
  PublicKey owner_;
  Hash token_hash_;
  SharedCoordinator& shared_;
  RequestGuard& request_guard_;
};

}  // namespace lullwork
