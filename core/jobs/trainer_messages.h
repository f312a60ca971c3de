// The JSON lines between a trainer and the program that started it.
#pragma once

#include "core/base/error.h"
#include "core/base/files/files.h"
#include "core/jobs/job_output.h"

namespace lullwork {

// The device has too little free memory for the job at this moment.
class ShortOfMemory : public Error {
 public:
  using Error::Error;
};

// Hash -> file. The parent chooses every path, so no name from a server becomes one.
using BlobFiles = std::map<Hash, Path>;

struct CheckpointPlan {
  // Training goes on from it, if it holds a checkpoint of the same job.
  Path file;
  // The most that checkpoints may write, on average.
  double bytes_per_second = 0;
};

struct TrainerRequest {
  Job job;
  BlobFiles files;
  // Each blob of the output is written here under its name.
  Path output_folder;
  std::optional<CheckpointPlan> checkpoint;
};

struct TrainerReady {
  std::string device;
  std::string precision;
  bool built_with_cuda = false;
  // How the device differed from the CPU, if it was checked and failed.
  std::string fault;
  // A sentence that says which slower path the trainer took because a faster one computed wrongly. It is often empty.
  std::string fallback;
};

struct TrainerProgress {
  int64_t done = 0;
  int64_t total = 0;
};

struct TrainerDone {
  std::vector<std::string> blobs;
  // A score that is not finite is left out.
  Scores scores;
  std::vector<uint32_t> ids;
};

struct TrainerFailed {
  // Only `error` counts against the job or the device. Divergence is the recipe's fault, and the other two pass.
  enum class Cause : uint8_t { error, diverged, short_of_memory, device_lost };

  std::string message;
  Cause cause = Cause::error;
};

using TrainerEvent = std::variant<TrainerReady, TrainerProgress, TrainerDone, TrainerFailed>;

std::string encode_request(const TrainerRequest& request);
TrainerRequest decode_request(std::string_view line);

// A line that changes the pace at once, and gets no answer.
std::string encode_pace(double pace);
// Nothing, for any other line.
std::optional<double> decode_pace(std::string_view line);

std::string encode_event(const TrainerEvent& event);
TrainerEvent decode_event(std::string_view line);

}  // namespace lullwork
