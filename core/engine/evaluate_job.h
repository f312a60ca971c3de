// Measures a model's loss on rows, holding one range of them in memory at a time.
#pragma once

#include "core/engine/device_model.h"
#include "core/engine/engine.h"

namespace lullwork {

// Refuses rows in which nothing was scored.
Scores mean_loss(double summed_loss, int64_t tokens);

JobOutput evaluate(DeviceModel& model, const ModelShape& shape, const Rows& all, const JobContext& context);

}  // namespace lullwork
