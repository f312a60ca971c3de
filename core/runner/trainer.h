// The one client of the trainer process. Destroying it ends the process and frees the device's memory.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/child_process.h"
#include "core/base/error.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

struct TrainerOptions {
  // Empty for the CPU. A UUID, since NVML and CUDA number the cards differently.
  std::string gpu_uuid;
  // Zero uses every core.
  int threads = 0;
  // The share of the time in which the device computes.
  double pace = 1;
  // At the lowest priority, and leaving some of a GPU's memory to the desktop.
  bool background = false;
  // Compares the device with the CPU first: see TrainerReady::fault.
  bool check = false;
  // Even on a card that has bf16 or fp16.
  bool fp32_only = false;
  // Empty is the trainer beside this program.
  Path program;
};

constexpr double background_memory_share = 0.85;

// Something outside Lullwork ended the trainer, as a shutdown does. That says nothing against the job.
class TrainerKilled : public Error {
 public:
  using Error::Error;
};

// Gives the share of the job that is done.
using ProgressCallback = std::function<void(double done)>;

class Trainer {
 public:
  // Whenever `stop` comes, the process is killed at once, whatever the thread that owns it is busy with.
  explicit Trainer(const TrainerOptions& options, const std::stop_token& stop = {});

  const TrainerReady& ready() const { return ready_; }

  // Training that diverges is NotFinite. After any exception, this trainer is not to be used again.
  TrainerDone run(const TrainerRequest& request, const std::stop_token& stop = {},
                  const ProgressCallback& progress = {});
  // It holds for a job that is running too.
  void set_pace(double pace);

 private:
  TrainerEvent next_event(const std::stop_token& stop);
  [[noreturn]] void explain_end();

  ChildProcess process_;
  std::stop_token life_;
  std::stop_callback<std::function<void()>> kill_;
  double pace_;
  TrainerReady ready_;
};

}  // namespace lullwork
