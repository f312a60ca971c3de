// A project's running server: its routes on a port, and the threads that keep it moving.
#pragma once

#include <thread>

#include "core/server/routes.h"
#include "core/http/server_certificates.h"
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
  ProjectStatus status() { return routes_.status(); }
  // Throws if the server cannot go on.
  void require_healthy() { routes_.require_healthy(); }
  // For the public page. It is known only once the port is.
  void set_invite_link(const std::string& link) { routes_.set_invite_link(link); }

 private:
  void keep_time(const std::stop_token& stop);
  // Calls the action after each change and each second, until the stop or until it throws.
  std::jthread keep_doing(std::function<void(const std::stop_token& stop)> action);

  Routes routes_;
  HttpServer http_;
  std::jthread timekeeper_;
  std::jthread job_runner_;
  std::jthread referee_;
};

}  // namespace lullwork
