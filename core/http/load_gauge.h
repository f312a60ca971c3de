// Whether the HTTP server has more to do than it can, and how it then turns a request away.
#pragma once

#include <atomic>
#include <optional>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/protocol/refusal.h"

namespace lullwork {

// Apart from the queue's length, it belongs to the thread that moves bytes.
class LoadGauge {
 public:
  // After each try to accept a connection: whether any was waiting.
  void note_backlog(bool any_waiting);

  bool must_shed();
  Refusal refusal();

  std::atomic<int> queued_requests = 0;

 private:
  std::optional<Stopwatch> backlog_age_;
  Random jitter_{0};
};

}  // namespace lullwork
