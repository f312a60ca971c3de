// A JobTag tells a method which of its owner jobs has finished. Queued jobs are stored with their tags, so a tag's text
// must never change.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lullwork {

// A tag is written as a word and then its numbers, with spaces between them.
struct JobTag {
  std::string word;
  std::vector<int64_t> numbers;

  static JobTag parse(const std::string& text);
  std::string text() const;
};

// Several methods use these words.
namespace tags {

// The job aggregates results into an update.
constexpr const char* aggregate = "fold";
// These jobs measure the loss before and after an update that is not published yet.
constexpr const char* baseline = "baseline";
constexpr const char* trial = "trial";
// The job measures a point of the loss curve.
constexpr const char* evaluate = "evaluate";
// The job measures the loss on all held-out rows. The round and its tokens follow the word.
constexpr const char* full_evaluation = "full";
constexpr const char* sample = "sample";

}  // namespace tags
}  // namespace lullwork
