// Routes answers every request to a project's server. It opens no socket and acts only when it is called, so the
// simulation can drive it too.
#pragma once

#include <atomic>

#include "core/server/download_routes.h"
#include "core/server/guards/read_gate.h"
#include "core/server/health_check.h"
#include "core/server/lease_waiters.h"
#include "core/server/site/site.h"
#include "core/server/transfers/result_intake.h"

namespace lullwork {

// Any thread may call the member functions.
class Routes {
 public:
  Routes(const ProjectSetup& setup, bool behind_proxy);

  HttpHandlers handlers();
  SharedCoordinator& shared() { return shared_; }
  // Tells the coordinator the time and the traffic, and answers the lease requests that need wait no longer. Returns
  // the count of the coordinator's changes that it has seen.
  int64_t tick();
  // Drops the waiting lease requests without an answer. Call it before the HTTP server is destroyed, since their
  // replies must not outlive that.
  void drop_waiters();

  ProjectStatus status();
  void set_invite_link(const std::string& link) { site_.set_link(link); }
  // Logs the error. A damaged database is also fatal.
  void log_error(const std::string& context, const std::exception& error);
  void set_fatal_error(const std::exception& error) { health_.set_fatal_error(error.what()); }
  // Throws if the server cannot go on.
  void require_healthy() const { health_.require_no_fatal_error(); }

 private:
  void handle(HttpRequest request, const std::shared_ptr<Reply>& reply);
  HttpResponse route(const HttpRequest& request);
  // These three return nothing for a path that is not theirs.
  std::optional<HttpResponse> get_public(const HttpRequest& request);
  std::optional<HttpResponse> get_as_member(const HttpRequest& request);
  std::optional<HttpResponse> post(const HttpRequest& request);

  void request_lease(const FromVolunteer<LeaseRequest>& request, const std::shared_ptr<Reply>& reply);
  HttpResponse release_device(const FromVolunteer<Release>& release);
  HttpResponse submit_result(const std::string& envelope);
  HttpResponse run_admin_command(const SignedAdminCommand& signed_command);
  HttpResponse model_offer();
  HttpResponse leaderboard(const PublicKey& volunteer);
  HttpResponse credit_report(const HttpRequest& request);
  void flush_traffic(Coordinator& coordinator);

  SigningKey key_;
  KeyChain key_chain_;
  RequestGuard request_guard_;
  BlobFolder blobs_;
  Log log_;
  decltype(ProjectSetup::offer_model) offer_model_;
  SharedCoordinator shared_;
  ReadGate read_gate_;
  // This is null if the project has no bucket.
  std::unique_ptr<BucketRelay> bucket_;
  ResultIntake intake_;
  DownloadRoutes downloads_;
  // The coordinator's lock guards the waiters.
  LeaseWaiters waiters_;
  HealthCheck health_;
  Stopwatch age_;
  Site site_;
  // The I/O thread must not wait for the coordinator's lock, so it counts the traffic here until the next flush.
  std::atomic<int64_t> bytes_up_ = 0;
  std::atomic<int64_t> bytes_down_ = 0;
};

}  // namespace lullwork
