// A LoadShedder notices when the HTTP server is overloaded, and decides which requests to turn away.
#pragma once

#include <atomic>
#include <optional>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/http/http_error.h"

namespace lullwork {

// Only the I/O thread may use a LoadShedder, apart from `queued_requests`.
class LoadShedder {
 public:
  // Call this after each attempt to accept a connection, saying whether any was waiting.
  void note_backlog(bool any_waiting);

  bool must_shed();
  HttpError overload_error();

  std::atomic<int> queued_requests = 0;

 private:
  std::optional<Stopwatch> backlog_age_;
  Random jitter_{0};
};

}  // namespace lullwork
