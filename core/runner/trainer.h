// The one client of the trainer process. Destroying it ends the process and frees the device's memory.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/child_process.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

struct TrainerOptions {
  // Empty for the CPU. A UUID, since NVML and CUDA number the cards differently.
  std::string gpu_uuid;
  // Zero uses every core.
  int threads = 0;
  // The share of the time in which the device computes.
  double pace = 1;
  bool background = false;
};

// Gives the share of the job that is done.
using ProgressCallback = std::function<void(double done)>;

class Trainer {
 public:
  explicit Trainer(const TrainerOptions& options, const std::stop_token& stop = {});

  const TrainerReady& ready() const { return ready_; }

  // After any exception, this trainer is not to be used again.
  TrainerDone run(const TrainerRequest& request, const std::stop_token& stop = {},
                  const ProgressCallback& progress = {});

 private:
  TrainerEvent next_event(const std::stop_token& stop);

  ChildProcess process_;
  TrainerReady ready_;
};

}  // namespace lullwork
