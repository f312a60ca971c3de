// Who may read what an invite-only project keeps from strangers: its members, its owner and the owner's monitor.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/http/http_server.h"
#include "core/server/guards/request_guard.h"

namespace lullwork {

// A bearer token that opens /metrics and nothing else. It follows from the project's current key.
std::string metrics_token(const SigningKey& project);

// Coordinator::lease(), but one who may not read the project gets neither a unit nor the manifest.
LeaseOutcome lease_if_readable(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request, double uptime);
// For any other answer to a request for work.
std::string manifest_for(Coordinator& coordinator, const PublicKey& volunteer);

// Any thread may call it, but not under the coordinator's lock.
class ReadGate {
 public:
  ReadGate(const ProjectSetup& setup, SharedCoordinator& shared, RequestGuard& guard);

  bool is_invite_only();
  // Throws a Refusal unless the project is open, or the request's stamp is that of a member, the owner or `subject`.
  void require_reader(const HttpRequest& request, const std::string& subject = "");
  // It does not wait for the coordinator's lock.
  bool has_metrics_token(const HttpRequest& request) const;
  // Throws a Refusal if an invite-only project is given another token, so that the monitor reports it.
  void refuse_wrong_token(const HttpRequest& request);

 private:
  PublicKey project_;
  PublicKey owner_;
  Hash token_hash_;
  SharedCoordinator& shared_;
  RequestGuard& guard_;
};

}  // namespace lullwork
