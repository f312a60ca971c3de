// Holds a trainer that is started when a job first needs it, and ended to give its device back.
#pragma once

#include <optional>

#include "core/base/clock.h"
#include "core/runner/trainer.h"

namespace lullwork {

// Only one thread may use a LazyTrainer. A reference to its trainer is valid until the trainer is ended or restarted.
class LazyTrainer {
 public:
  explicit LazyTrainer(TrainerOptions options = {}) : options_(std::move(options)) {}

  // Returns the running trainer, or starts one. `stop` matters only to a trainer that this call starts, which is killed
  // whenever that stop is requested.
  Trainer& get(const std::stop_token& stop = {});
  // Replaces the options and the trainer. The old trainer ends first, since a device may not have the memory for two.
  Trainer& restart(TrainerOptions options, const std::stop_token& stop = {});
  // Returns null if no trainer has been started since the last end().
  Trainer* running() { return trainer_ ? &*trainer_ : nullptr; }
  // Call this after Trainer::run() has thrown, too, so that the next get() starts a fresh trainer.
  void end() { trainer_.reset(); }
  const TrainerOptions& options() const { return options_; }

  // Idle time counts from construction or from the last call of mark_used(). get() does not reset it.
  void mark_used() { idle_ = {}; }
  double idle_seconds() const { return idle_.seconds(); }
  void end_if_idle_for(double seconds);

 private:
  TrainerOptions options_;
  std::optional<Trainer> trainer_;
  Stopwatch idle_;
};

}  // namespace lullwork
