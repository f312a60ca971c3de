// Holds what reading a corpus found: the counts, what was dropped or ignored, and a sample.
#pragma once

#include <string>
#include <vector>

#include "core/corpus/records.h"

namespace lullwork {

// Counts the records of one file that were dropped for one reason.
struct DropCount {
  std::string reason;
  Path file;
  int64_t count = 0;
  // Only the first few records are kept as examples.
  std::vector<Dropped> examples;
};

// Holds a part of a record as the model sees it.
struct SampleSpan {
  std::string text;
  bool scored = false;
};

// Names an ignored field, an encoding or a data set's split, and lists the files that have it.
struct FileFinding {
  std::string name;
  // For an encoding, this is some text of the first file as it was decoded.
  std::string example;
  int64_t file_count = 0;
  // Only the first few files are listed.
  std::vector<Path> files;
};

struct CorpusReport {
  int64_t files = 0;
  int64_t kept = 0;
  int64_t dropped = 0;
  // This counts the conversations among the records that were kept.
  int64_t conversations = 0;
  // This counts the conversations that lost whole turns at their end to fit the context.
  int64_t shortened = 0;
  int64_t tokens = 0;
  int64_t scored_tokens = 0;
  // This is the 99th percentile of the conversations' lengths, before any is shortened.
  int64_t p99_conversation_tokens = 0;
  std::vector<DropCount> drops;
  std::vector<SampleSpan> sample;
  // This counts the conversations that were shortened or dropped for their length.
  int64_t too_long = 0;
  // This is the smallest context that every conversation fits.
  int64_t fitting_context = 0;
  // This counts the conversations with reasoning for which the chat template has no place.
  int64_t reasoning_left_out = 0;
  // These count the records whose text contains a special token, and name the first such token. It is trained as
  // ordinary characters.
  int64_t records_with_special_tokens = 0;
  std::string first_special_token;
  // These fields hold text and are not trained on.
  std::vector<FileFinding> ignored_fields;
  // Only encodings that are not Unicode are listed.
  std::vector<FileFinding> encodings;
  // These files have records that are held out because their data set puts them in a test or validation split.
  FileFinding test_split;
};

}  // namespace lullwork
