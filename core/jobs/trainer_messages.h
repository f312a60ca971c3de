// A trainer and the program that started it exchange these messages, one line of JSON each.
#pragma once

#include "core/base/error.h"
#include "core/base/files/files.h"
#include "core/jobs/job.h"

namespace lullwork {

// The device has too little free memory for the job at this moment.
class ShortOfMemory : public Error {
 public:
  using Error::Error;
};

// Maps each blob's hash to its file. The parent chooses every path, so no name from a server ever becomes a path.
using BlobFiles = std::map<Hash, Path>;

struct CheckpointConfig {
  // Training resumes from this file, if it holds a checkpoint of the same job.
  Path file;
  // Checkpoints are spaced so that on average they write no faster than this.
  double bytes_per_second = 0;
};

struct TrainerRequest {
  Job job;
  BlobFiles files;
  // Each blob of the output is written here under its name.
  Path output_folder;
  std::optional<CheckpointConfig> checkpoint;
};

struct TrainerReady {
  std::string device;
  std::string precision;
  bool built_with_cuda = false;
  // If the device was checked and failed, this says how it differed from the CPU. Otherwise it is empty.
  std::string fault;
  // This sentence says which slower path the trainer took because a faster one computed wrongly. It is usually empty.
  std::string fallback;
};

struct TrainerProgress {
  int64_t done = 0;
  int64_t total = 0;
};

// A GenerateJob reports each token as soon as it is drawn.
struct TrainerToken {
  uint32_t id = 0;
};

struct TrainerDone {
  std::vector<std::string> blobs;
  // A score that is not finite is left out.
  Scores scores;
  std::vector<uint32_t> ids;
};

struct TrainerFailed {
  // Only `error` counts against the job or the device. Divergence is the recipe's fault, and the last two causes are
  // temporary.
  enum class Cause : uint8_t { error, diverged, short_of_memory, device_lost };

  std::string message;
  Cause cause = Cause::error;
};

using TrainerEvent = std::variant<TrainerReady, TrainerProgress, TrainerToken, TrainerDone, TrainerFailed>;

std::string encode_request(const TrainerRequest& request);
TrainerRequest decode_request(std::string_view line);

// This message changes the pace at once, even during a job, and gets no answer.
std::string encode_pace(double pace);
// Returns nothing if the line is any other message.
std::optional<double> decode_pace(std::string_view line);

std::string encode_event(const TrainerEvent& event);
TrainerEvent decode_event(std::string_view line);

}  // namespace lullwork
