// What a project's server answers, and the requests that wait for work. It has no sockets, and moves only when called.
#pragma once

#include <atomic>
#include <list>

#include "core/coordinator/health/served_blobs.h"
#include "core/server/guards/read_gate.h"
#include "core/server/site/site.h"
#include "core/server/transfers/result_intake.h"

namespace lullwork {

// Any thread may call it.
class Routes {
 public:
  Routes(const ProjectSetup& setup, bool behind_proxy);

  HttpHandlers handlers();
  SharedCoordinator& shared() { return shared_; }
  // Lets time pass, and answers the requests whose wait is over. Returns the count of changes that it has seen.
  int64_t keep_books();
  // Unanswered. Their replies must go before the HTTP server does.
  void drop_waiters();

  ProjectStatus status();
  void set_invite_link(const std::string& link) { site_.set_link(link); }
  // Logs the error, and gives up if it cannot pass.
  void report(const std::string& context, const std::exception& error);
  void give_up(const std::exception& error);
  // Throws if the server cannot go on.
  void require_healthy();

 private:
  struct Waiter {
    FromVolunteer<LeaseRequest> request;
    std::shared_ptr<Reply> reply;
    double until = 0;
    int64_t last_unit = 0;
  };

  void handle(HttpRequest request, const std::shared_ptr<Reply>& reply);
  HttpResponse route(const HttpRequest& request);
  // These two give nothing for a path that is not theirs.
  std::optional<HttpResponse> read_public(const HttpRequest& request);
  std::optional<HttpResponse> read_as_member(const HttpRequest& request);
  HttpResponse health(const HttpRequest& request);
  HttpResponse take_result(const std::string& envelope);
  std::string published(Hash hash);
  HttpResponse blob(const Hash& hash);
  HttpResponse address_of(const Hash& hash);
  HttpResponse leaderboard(const PublicKey& volunteer);
  HttpResponse verdicts(const HttpRequest& request);
  void collect_traffic(Coordinator& coordinator);
  void ask_for_work(const FromVolunteer<LeaseRequest>& request, const std::shared_ptr<Reply>& reply);
  void leave(const FromVolunteer<Release>& release);
  void dismiss_waiter(Coordinator& coordinator, const PublicKey& volunteer, const std::string& device);
  void serve_waiters(Coordinator& coordinator, double uptime, bool something_changed);

  SigningKey key_;
  KeyChain succession_;
  RequestGuard guard_;
  BlobFolder blobs_;
  ServedBlobs served_{blobs_};
  Log log_;
  SharedCoordinator shared_;
  ReadGate gate_;
  // Null without a bucket.
  std::unique_ptr<BucketKeeper> bucket_;
  ResultIntake intake_;
  // These three are under the coordinator's lock.
  std::list<Waiter> waiters_;
  int64_t changes_served_ = 0;
  std::string failure_;
  // A health check must answer even if that lock is never free.
  std::atomic<bool> given_up_ = false;
  std::atomic<bool> short_of_room_ = false;
  std::atomic<bool> invite_only_ = true;
  std::mutex damage_mutex_;
  std::string damage_;
  Stopwatch age_;
  std::atomic<double> books_kept_at_ = 0;
  Site site_;
  // Not yet handed to the coordinator, whose lock the thread that moves bytes must not wait for.
  std::atomic<int64_t> bytes_up_ = 0;
  std::atomic<int64_t> bytes_down_ = 0;
};

}  // namespace lullwork
