// Times whole training steps, so that a device's first unit is already cut to its speed.
#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/engine/device_model.h"
#include "core/engine/engine.h"

namespace lullwork {

JobOutput run(const MeasureJob& job, const JobContext& context) {
  const ModelShape& shape = job.shape;
  const int64_t rows = micro_batch_rows(context.device, shape);
  std::vector<Token> batch(rows * (shape.context + 1));
  Random random(0);
  for (Token& token : batch) token = {.id = static_cast<uint32_t>(random.below(shape.vocabulary)), .scored = true};

  DeviceModel model(context.device, whole_model(shape, ""), random_weights(shape, 0.02, 0));
  model.start_training(model_layout(shape), {});
  int64_t steps = 0;
  const auto take_step = [&] {
    model.compute_gradients(batch);
    model.step(0.1);
    model.summed_training_loss();  // Waits for the device.
    ++steps;
    context.report_progress(steps, steps + 1);
  };
  // The first step loads kernels and fills the allocator, which no unit pays for again.
  take_step();
  const Stopwatch timer;
  while (steps < 2 || timer.seconds() < job.seconds) take_step();
  return {.scores = {{"tokens_per_second", static_cast<double>((steps - 1) * rows * shape.context) / timer.seconds()}}};
}

}  // namespace lullwork
