#include "core/server/service.h"

#include "core/coordinator/owner_jobs.h"
#include "core/coordinator/trust/referee.h"

namespace lullwork {
namespace {

constexpr double tick_seconds = 0.25;

std::shared_ptr<ServerCertificates> certificates_for(const ProjectSetup& setup, const ServerOptions& options) {
  if (options.plain_http) return nullptr;
  return std::make_shared<ServerCertificates>(setup.key, options.certificate, setup.log);
}

}  // namespace

Service::Service(const ProjectSetup& setup, const ServerOptions& options)
    : routes_(setup, options.plain_http),
      http_(options.host, options.port, certificates_for(setup, options), routes_.handlers()),
      timekeeper_([this](const std::stop_token& stop) { keep_time(stop); }),
      job_runner_(keep_doing(std::bind_front(
          &OwnerJobs::run_queued,
          std::make_shared<OwnerJobs>(routes_.shared(), setup, options.trainer, options.trainer_idle_seconds)))),
      referee_(keep_doing(std::bind_front(
          &Referee::replay_waiting,
          std::make_shared<Referee>(routes_.shared(), setup, options.trainer, options.trainer_idle_seconds)))) {}

Service::~Service() {
  http_.stop();
  referee_ = {};
  job_runner_ = {};
  timekeeper_ = {};
  routes_.drop_waiters();
  try {
    // For the traffic counts.
    routes_.keep_books();
  } catch (const std::exception& error) {
    routes_.report("Could not keep the books.", error);
  }
}

void Service::keep_time(const std::stop_token& stop) {
  for (int64_t seen = 0; !stop.stop_requested(); routes_.shared().wait_for_change(seen, tick_seconds, stop)) {
    try {
      seen = routes_.keep_books();
    } catch (const std::exception& error) {
      routes_.report("Could not keep the books.", error);
      sleep_for(5, stop);
    }
  }
}

std::jthread Service::keep_doing(std::function<void(const std::stop_token& stop)> action) {
  return std::jthread([this, turn = std::move(action)](const std::stop_token& stop) {
    try {
      for (int64_t seen = -1; !stop.stop_requested(); seen = routes_.shared().wait_for_change(seen, 1, stop))
        turn(stop);
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      routes_.give_up(error);
    }
  });
}

}  // namespace lullwork
