// The Referee replays audited tasks on a trainer of its own, so that no round's aggregation waits for a replay.
#pragma once

#include "core/coordinator/shared_coordinator.h"
#include "core/runner/lazy_trainer.h"

namespace lullwork {

// Only one thread may use a Referee. Its trainer ends after `idle_seconds` without a replay.
class Referee {
 public:
  Referee(SharedCoordinator& shared, ProjectSetup setup, TrainerOptions options, double idle_seconds);

  // Replays tasks until none is left, and declines a replay that fails or would take too long. A result that points
  // another way than the replay is judged only after a second replay, in another precision.
  void replay_waiting(const std::stop_token& stop);

 private:
  // Returns true if the coordinator wants a second replay.
  bool report(int64_t task, const Replays& replays);
  void settle(const Lease& lease, const std::stop_token& stop);
  Fingerprint replay(Trainer& trainer, const Lease& lease, const std::stop_token& stop,
                     const ProgressCallback& progress);
  Fingerprint replay_first(const Lease& lease, const std::stop_token& stop);
  Fingerprint replay_second(const Lease& lease, const std::stop_token& stop);

  SharedCoordinator& shared_;
  ProjectSetup setup_;
  LazyTrainer trainer_;
  double idle_seconds_;
  std::string first_precision_;
  double min_seconds_per_token_ = 0;
  // After several slow replays in a row, some of the next that are as large are declined without a try.
  int slow_replays_ = 0;
  int replays_to_skip_ = 0;
  int64_t slow_tokens_ = 0;
};

}  // namespace lullwork
