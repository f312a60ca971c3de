// Replays audited units on a trainer of the server's own, beside the one that folds, so that no round waits for it.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// For one thread. Its trainer ends after `idle_seconds` without a replay.
class Referee {
 public:
  Referee(SharedCoordinator& shared, ProjectSetup setup, TrainerOptions options, double idle_seconds);

  // Until none is left. A replay that fails or would take too long is declined.
  void replay_waiting(const std::stop_token& stop);

 private:
  Fingerprint replay(const Lease& lease, const std::stop_token& stop);
  void require_in_time(double seconds) const;

  SharedCoordinator& shared_;
  ProjectSetup setup_;
  TrainerOptions options_;
  double idle_seconds_;
  std::optional<Trainer> trainer_;
  Stopwatch idle_;
  double least_seconds_a_token_ = 0;
};

}  // namespace lullwork
