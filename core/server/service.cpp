#include "core/server/service.h"

#include "core/coordinator/owner_jobs.h"
#include "core/coordinator/trust/referee.h"

namespace lullwork {
namespace {

constexpr double tick_seconds = 0.25;
constexpr double seconds_after_failed_tick = 5;
constexpr const char* tick_failed = "The server could not update the project's state.";

std::shared_ptr<ServerCertificates> certificates_for(const ProjectSetup& setup, const ServerOptions& options) {
  if (options.plain_http) return nullptr;
  return std::make_shared<ServerCertificates>(setup.key, options.certificate, setup.log);
}

}  // namespace

Service::Service(const ProjectSetup& setup, const ServerOptions& options)
    : routes_(setup, options.plain_http),
      http_(options.host, options.port, certificates_for(setup, options), routes_.handlers()),
      ticker_([this](const std::stop_token& stop) { run_ticks(stop); }),
      job_runner_(start_worker(std::bind_front(
          &OwnerJobs::run_queued,
          std::make_shared<OwnerJobs>(routes_.shared(), setup, options.trainer, options.trainer_idle_seconds)))),
      referee_(start_worker(std::bind_front(
          &Referee::replay_waiting,
          std::make_shared<Referee>(routes_.shared(), setup, options.trainer, options.trainer_idle_seconds)))) {}

Service::~Service() {
  http_.stop();
  referee_ = {};
  job_runner_ = {};
  ticker_ = {};
  routes_.drop_waiters();
  try {
    // A last tick saves the traffic counts.
    routes_.tick();
  } catch (const std::exception& error) {
    routes_.log_error(tick_failed, error);
  }
}

void Service::run_ticks(const std::stop_token& stop) {
  for (int64_t seen = 0; !stop.stop_requested(); routes_.shared().wait_for_change(seen, tick_seconds, stop)) {
    try {
      seen = routes_.tick();
    } catch (const std::exception& error) {
      routes_.log_error(tick_failed, error);
      sleep_for(seconds_after_failed_tick, stop);
    }
  }
}

std::jthread Service::start_worker(std::function<void(const std::stop_token& stop)> action) {
  return std::jthread([this, work = std::move(action)](const std::stop_token& stop) {
    try {
      for (int64_t seen = -1; !stop.stop_requested(); seen = routes_.shared().wait_for_change(seen, 1, stop))
        work(stop);
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      routes_.set_fatal_error(error);
    }
  });
}

}  // namespace lullwork
