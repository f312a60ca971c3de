// A HealthCheck answers /healthz. It keeps its own copy of what it reports, so that it answers even if the
// coordinator's lock is never free. It has no clock: `now` is the number of seconds since the server started.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/http/http_server.h"

namespace lullwork {

struct ProjectCondition {
  bool invite_only = true;
  // True if the disk is full or the project is over its quota.
  bool lacks_disk_space = false;
  // This names the damaged blobs for which the project is paused. It is empty if there are none.
  std::string damage;
};

// Any thread may use a HealthCheck.
class HealthCheck {
 public:
  void set_condition(ProjectCondition condition);
  // The server counts as stalled once it has finished no tick for 30 seconds.
  void record_tick(double now);
  // The server cannot recover from this error.
  void set_fatal_error(const std::string& message);
  // Throws the fatal error, if there is one.
  void require_no_fatal_error() const;

  HttpResponse response(bool has_metrics_token, double now) const;

 private:
  std::optional<std::string> problem(bool has_metrics_token, double now) const;

  mutable std::mutex mutex_;
  ProjectCondition condition_;
  double last_tick_ = 0;
  std::optional<std::string> fatal_error_;
};

}  // namespace lullwork
