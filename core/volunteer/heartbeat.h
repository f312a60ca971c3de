// Renews a unit's lease from a thread of its own, for as long as the work on it moves.
#pragma once

#include <atomic>
#include <thread>

#include "core/volunteer/project_client.h"

namespace lullwork {

class Heartbeat {
 public:
  Heartbeat(const Invite& invite, const TransportFactory& make_transport, const SigningKey& identity, const Unit& unit);

  // For each step trained and each piece transferred.
  void note_progress() { ++progress_; }

 private:
  std::atomic<int64_t> progress_ = 0;
  std::jthread thread_;
};

}  // namespace lullwork
