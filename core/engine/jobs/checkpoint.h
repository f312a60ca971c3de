// Saves a unit's training state as often as a budget of bytes allows, so that an interrupted unit can resume.
#pragma once

#include "core/base/clock.h"
#include "core/engine/model/device_model.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

class Checkpointer {
 public:
  Checkpointer(std::optional<CheckpointConfig> config, const TrainJob& job, DeviceModel& model);

  // Restores the saved state, and returns the number of steps already taken. A checkpoint that is damaged or belongs to
  // another job is ignored.
  int64_t resume();
  // A model that is too large for the budget is never saved, so an interruption loses this one unit at most.
  void save_if_due(int64_t steps_taken);

 private:
  std::optional<CheckpointConfig> config_;
  std::string job_text_;
  int64_t steps_;
  DeviceModel& model_;
  Stopwatch unsaved_;
};

}  // namespace lullwork
