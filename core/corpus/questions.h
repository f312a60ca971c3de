// Reads an owner's files as multiple-choice questions.
#pragma once

#include "core/corpus/records.h"

namespace lullwork {

// Questions are held in memory.
constexpr int64_t max_questions = 200'000;

struct Questions {
  std::vector<Record> records;
  // These lines say what was dropped, and why.
  std::string notes;
};

// Returns the first `limit` questions. Of a data set with a test split, only that split is read. A repeated question is
// kept, as lm-evaluation-harness keeps it. Throws an Error if there is no question.
Questions read_questions(const std::vector<Path>& paths, ReadOptions options, int64_t limit,
                         const std::stop_token& stop = {});

}  // namespace lullwork
