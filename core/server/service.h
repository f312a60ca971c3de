// A Service is a project's running server: its routes on a port, and its background threads.
#pragma once

#include <thread>

#include "core/http/server_certificates.h"
#include "core/runner/trainer.h"
#include "core/server/routes.h"

namespace lullwork {

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;
  TrainerOptions trainer;
  // A trainer that has had no job for this long is ended, which frees its memory.
  double trainer_idle_seconds = 30;
  // Browsers and monitors are shown this certificate. Volunteers still get the project's key.
  std::optional<CertificateFiles> certificate;
  // True if a reverse proxy on this PC terminates TLS.
  bool plain_http = false;
};

class Service {
 public:
  Service(const ProjectSetup& setup, const ServerOptions& options);
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  uint16_t port() const { return http_.port(); }
  ProjectStatus status() { return routes_.status(); }
  // Throws if the server cannot go on.
  void require_healthy() const { routes_.require_healthy(); }
  // The public page shows this link, which cannot be made before the port is known.
  void set_invite_link(const std::string& link) { routes_.set_invite_link(link); }

 private:
  void run_ticks(const std::stop_token& stop);
  // The thread calls `action` after each change of the coordinator, and at least once a second, until it is stopped.
  // An exception ends the thread, and is fatal for the server.
  std::jthread start_worker(std::function<void(const std::stop_token& stop)> action);

  Routes routes_;
  HttpServer http_;
  std::jthread ticker_;
  std::jthread job_runner_;
  std::jthread referee_;
};

}  // namespace lullwork
