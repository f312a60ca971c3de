// The one client of the trainer process. Destroying it ends the process and frees the device's memory.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/process/child_process.h"
#include "core/base/error.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

struct TrainerDevice {
  enum class Api : uint8_t { cpu, cuda, vulkan };

  Api api = Api::cpu;
  // Of a GPU, as that API writes it, since NVML, CUDA and Vulkan each number the cards differently. Where two Vulkan
  // devices share a UUID, it is the device's number instead.
  std::string uuid;

  bool is_cpu() const { return api == Api::cpu; }
  bool operator==(const TrainerDevice&) const = default;
};

struct TrainerOptions {
  TrainerDevice device;
  // Zero uses every core.
  int threads = 0;
  // The share of the time in which the device computes.
  double pace = 1;
  // At the lowest priority, and leaving some of a GPU's memory to the desktop.
  bool background = false;
  // Compares the device with the CPU first: see TrainerReady::fault.
  bool check = false;
  // Of the matrix products: "fp32", "bf16" or "fp16". Empty leaves the choice to the trainer.
  std::string precision;
  // Uses neither Lullwork's own CUDA kernels nor Vulkan's cooperative matrices.
  bool plain = false;
  // The most of a GPU's memory that the trainer may take, with the driver's own part. Zero leaves it to what is free.
  int64_t memory_budget = 0;
  // Empty is the trainer beside this program.
  Path program;
};

constexpr double background_memory_share = 0.85;

// A shutdown or the like ended the trainer, or its driver reset the GPU. That says nothing against the job.
class TrainerKilled : public Error {
 public:
  using Error::Error;
};

// The driver reset the GPU, or the GPU went away.
class DeviceLost : public TrainerKilled {
 public:
  using TrainerKilled::TrainerKilled;
};

// The trainer died without an answer, as it does when a driver crashes.
class TrainerCrashed : public Error {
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

  // A device that reported a fault is given no job.
  // Training that diverges is NotFinite. After any exception, this trainer is not to be used again.
  TrainerDone run(const TrainerRequest& request, const std::stop_token& stop = {},
                  const ProgressCallback& progress = {});
  // It holds for a job that is running too.
  void set_pace(double pace);

 private:
  TrainerEvent next_event(const std::stop_token& stop);
  [[noreturn]] void explain_end();

  std::string program_name_;
  ChildProcess process_;
  std::stop_token life_;
  std::stop_callback<std::function<void()>> kill_;
  double pace_;
  TrainerReady ready_;
};

}  // namespace lullwork
