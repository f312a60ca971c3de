#include "core/runner/lazy_trainer.h"

#include <utility>

namespace lullwork {

Trainer& LazyTrainer::get(const std::stop_token& stop) {
  return trainer_ ? *trainer_ : trainer_.emplace(options_, stop);
}

Trainer& LazyTrainer::restart(TrainerOptions options, const std::stop_token& stop) {
  end();
  options_ = std::move(options);
  return get(stop);
}

void LazyTrainer::end_if_idle_for(double seconds) {
  if (idle_seconds() > seconds) end();
}

}  // namespace lullwork
