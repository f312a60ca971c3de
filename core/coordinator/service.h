// A project's running server: the HTTP routes, the requests that wait for work, and the threads that keep it moving.
#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "core/coordinator/request_guard.h"
#include "core/coordinator/result_intake.h"
#include "core/coordinator/server_certificates.h"
#include "core/coordinator/site/site.h"
#include "core/runner/trainer.h"

namespace lullwork {

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;
  TrainerOptions trainer;
  // With no job for this long, the trainer ends and so gives its memory back.
  double trainer_idle_seconds = 30;
  // For browsers and monitors. Volunteers still get the project's key.
  std::optional<CertificateFiles> certificate;
  // For a proxy on this PC that ends TLS.
  bool plain_http = false;
};

class Service {
 public:
  Service(const ProjectSetup& setup, const ServerOptions& options);
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  uint16_t port() const { return http_.port(); }
  ProjectStatus status();
  // Throws if the server cannot go on.
  void require_healthy();
  // For the public page. It is known only once the port is.
  void set_invite_link(const std::string& link) { site_.set_link(link); }

 private:
  struct Waiter {
    FromVolunteer<LeaseRequest> request;
    std::shared_ptr<Reply> reply;
    double until = 0;
  };

  void report(const std::string& context, const std::exception& error);
  void give_up(const std::exception& error);
  void handle(HttpRequest request, const std::shared_ptr<Reply>& reply);
  HttpResponse route(const HttpRequest& request);
  HttpResponse health() const;
  HttpResponse take_result(const std::string& envelope);
  HttpResponse blob(const std::string& hash);
  HttpResponse leaderboard(const std::string& volunteer);
  HttpResponse verdicts(const std::string& path);
  void collect_traffic(Coordinator& coordinator);
  void ask_for_work(const FromVolunteer<LeaseRequest>& request, const std::shared_ptr<Reply>& reply);
  void leave(const FromVolunteer<Release>& release);
  void dismiss_waiter(Coordinator& coordinator, const std::string& volunteer, const std::string& device);
  void serve_waiters(Coordinator& coordinator, double uptime, bool something_changed);
  void keep_time(const std::stop_token& stop);

  SigningKey key_;
  Succession succession_;
  RequestGuard guard_;
  BlobFolder blobs_;
  Log log_;
  SharedCoordinator shared_;
  ResultIntake intake_;
  // Under the coordinator's lock. The waiters' replies must go before the HTTP server does.
  std::list<Waiter> waiters_;
  std::string failure_;
  // A health check must answer even if that lock is never free.
  std::atomic<bool> given_up_ = false;
  Stopwatch age_;
  std::atomic<double> books_kept_at_ = 0;
  Site site_;
  // Not yet handed to the coordinator, whose lock the thread that moves bytes must not wait for.
  std::atomic<int64_t> bytes_up_ = 0;
  std::atomic<int64_t> bytes_down_ = 0;
  HttpServer http_;
  std::jthread timekeeper_;
  std::jthread job_runner_;
  std::jthread referee_;
};

}  // namespace lullwork
