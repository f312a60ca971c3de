// Replays audited units on a trainer of the server's own, beside the one that folds, so that no round waits for it.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/trainer.h"

namespace lullwork {

// For one thread. Its trainer ends after `idle_seconds` without a replay.
class Referee {
 public:
  Referee(SharedCoordinator& shared, ProjectSetup setup, TrainerOptions options, double idle_seconds);

  // Until none is left. A replay that fails or would take too long is declined. A result that points
  // another way than the replay is judged only after a second one, in another precision.
  void replay_waiting(const std::stop_token& stop);

 private:
  // It returns true if the coordinator wants a second replay.
  bool finish(int64_t task, const std::optional<Replays>& replays, const std::string& why_not);
  void settle(const Lease& lease, const std::stop_token& stop);
  Fingerprint replay(Trainer& trainer, const Lease& lease, const std::stop_token& stop,
                     const ProgressCallback& progress);
  Fingerprint replay_first(const Lease& lease, const std::stop_token& stop);
  Fingerprint replay_second(const Lease& lease, const std::stop_token& stop);

  SharedCoordinator& shared_;
  ProjectSetup setup_;
  TrainerOptions options_;
  double idle_seconds_;
  std::optional<Trainer> trainer_;
  // Of the first replay.
  std::string precision_;
  Stopwatch idle_;
  double least_seconds_a_token_ = 0;
  // After several slow replays in a row, some of the next that are as large are declined without a try.
  int slow_replays_ = 0;
  int replays_to_skip_ = 0;
  int64_t slow_tokens_ = 0;
};

}  // namespace lullwork
