// A Heartbeat renews a unit's lease from a thread of its own, for as long as the work on the unit makes progress.
#pragma once

#include <atomic>
#include <thread>

#include "core/volunteer/projects/membership.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {

class Heartbeat {
 public:
  // The server accepts only a count that grows, so `first_count` must lie above all that this unit has reported.
  Heartbeat(const Membership& project, const TransportFactory& make_transport, const SigningKey& identity,
            const Unit& unit, int64_t first_count);

  // Call this for each step that is trained and each piece that is transferred.
  void record_progress() { ++progress_; }

 private:
  std::atomic<int64_t> progress_;
  std::jthread thread_;
};

}  // namespace lullwork
