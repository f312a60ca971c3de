// Holds what a job produces, and describes what a volunteer's result must contain.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lullwork {

using Scores = std::map<std::string, double>;

struct JobOutput {
  // Maps each blob's name to its bytes.
  std::map<std::string, std::string> blobs;
  Scores scores;
  // Only text generation produces token ids.
  std::vector<uint32_t> ids;
  // Only a job that runs in the server produces text.
  std::string text;
};

struct ExpectedOutput {
  // Maps each blob's name to its exact size in bytes.
  std::map<std::string, int64_t> blob_sizes;
  std::vector<std::string> scores;
  // True if the sizes are only upper limits, as they are for generated text.
  bool may_be_smaller = false;
};

}  // namespace lullwork
