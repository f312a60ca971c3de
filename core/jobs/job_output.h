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
};

struct ExpectedOutput {
  // Maps each blob's name to its exact size in bytes.
  std::map<std::string, int64_t> blob_sizes;
  std::vector<std::string> scores;
};

}  // namespace lullwork
