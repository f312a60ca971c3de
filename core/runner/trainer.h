// Starts a trainer process and sends it jobs. Destroying a Trainer ends the process, which frees the device's memory.
#pragma once

#include <functional>
#include <stop_token>

#include "core/base/error.h"
#include "core/base/process/child_process.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

struct TrainerDevice {
  enum class Api : uint8_t { cpu, cuda, vulkan };

  Api api = Api::cpu;
  // A GPU is named by its UUID as this API writes it, since NVML, CUDA and Vulkan each number the cards differently.
  // Where two Vulkan devices share a UUID, this holds the device's number instead.
  std::string uuid;

  bool is_cpu() const { return api == Api::cpu; }
  bool operator==(const TrainerDevice&) const = default;
};

struct TrainerOptions {
  TrainerDevice device;
  // With zero threads, the trainer uses every core.
  int threads = 0;
  // The device computes for this fraction of the time, and rests for the remainder.
  double pace = 1;
  // If true, the trainer runs at the lowest priority and leaves some of a GPU's memory to the desktop.
  bool background = false;
  // If true, the trainer first compares the device with the CPU, and reports a difference in TrainerReady::fault.
  bool check = false;
  // Matrix products are computed in "fp32", "bf16" or "fp16". An empty string leaves the choice to the trainer.
  std::string precision;
  // If true, the trainer uses neither Lullwork's own CUDA kernels nor Vulkan's cooperative matrices.
  bool plain = false;
  // The trainer may take this many bytes of a GPU's memory, including the driver's own part. With zero, it may take
  // what is free.
  int64_t memory_budget = 0;
  // An empty path means the trainer that lies beside this program.
  Path program;
};

// A trainer in the background takes at most this fraction of a GPU's memory.
constexpr double background_memory_share = 0.85;

// Returns the options for a referee's second replay, given the options and the actual precision of the first.
TrainerOptions second_replay_options(TrainerOptions options, std::string_view first_precision);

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

// The callback receives the fraction of the job that is done.
using ProgressCallback = std::function<void(double done)>;

// The callback receives each token of a GenerateJob as it is drawn.
using TokenCallback = std::function<void(uint32_t id)>;

class Trainer {
 public:
  // Waits until the process is ready. If `stop` is requested at any later time, the process is killed at once, whatever
  // the thread that owns this object is busy with.
  explicit Trainer(const TrainerOptions& options, const std::stop_token& stop = {});

  const TrainerReady& ready() const { return ready_; }

  // Throws an Error if the device has reported a fault, and NotFinite if training diverges. After any exception, this
  // trainer must not be used again.
  TrainerDone run(const TrainerRequest& request, const std::stop_token& stop = {},
                  const ProgressCallback& progress = {}, const TokenCallback& on_token = {});
  // The new pace also applies to a job that is running.
  void set_pace(double pace);

 private:
  TrainerEvent next_event(const std::stop_token& stop);
  [[noreturn]] void throw_for_exit();

  std::string program_name_;
  ChildProcess process_;
  std::stop_token lifetime_;
  std::stop_callback<std::function<void()>> kill_on_stop_;
  double pace_;
  TrainerReady ready_;
};

}  // namespace lullwork
