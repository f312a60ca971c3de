// The JSON lines between a trainer and the program that started it.
#pragma once

#include "core/base/files.h"
#include "core/jobs/job_output.h"

namespace lullwork {

// Hash -> file. The parent chooses every path, so no name from a server becomes one.
using BlobFiles = std::map<std::string, Path>;

struct TrainerRequest {
  Job job;
  BlobFiles files;
  // Each blob of the output is written here under its name.
  Path output_folder;
};

struct TrainerReady {
  std::string device;
  std::string precision;
  bool built_with_cuda = false;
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
  std::string message;
};

using TrainerEvent = std::variant<TrainerReady, TrainerProgress, TrainerDone, TrainerFailed>;

std::string encode_request(const TrainerRequest& request);
TrainerRequest decode_request(std::string_view line);

std::string encode_event(const TrainerEvent& event);
TrainerEvent decode_event(std::string_view line);

}  // namespace lullwork
