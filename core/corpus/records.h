// Streams the records out of an owner's files, whatever their format, which is found by content.
#pragma once

#include <functional>
#include <stop_token>

#include "core/tokenizer/tokenizer.h"

namespace lullwork {

struct SourceFile {
  Path path;
  // A file that the owner named must be readable. One that was only found in a folder is skipped if it is no data.
  bool named = false;
};

// Each file once, leaving out hidden ones. The order is mixed but always the same, so that the end is a fair sample.
std::vector<SourceFile> find_files(const std::vector<Path>& paths);

// A text or a conversation, in UTF-8 with plain line feeds.
struct Record {
  std::string text;
  Conversation messages;
  // Where it begins, from 1: a line, or a row of Parquet.
  int64_t line = 0;
  // A long text file comes in pieces of about 1 MB, cut where the cut changes no token. This is not its last.
  bool continues = false;
};

struct Dropped {
  // The same words for every record of its kind, so that they can be counted.
  std::string reason;
  // Zero for a whole file.
  int64_t line = 0;
  // What was found there, if that helps.
  std::string detail;
};

struct RecordSink {
  std::function<void(Record record)> keep;
  std::function<void(const Dropped& dropped)> drop;
  // The bytes of the file as it lies on disk that have been read so far.
  std::function<void(int64_t bytes)> progress = [](int64_t) {};
};

// Gives the same calls in the same order every time. An error names the file, the place and the cause.
// Whatever the sink throws passes through unchanged.
void read_records(const SourceFile& file, const RecordSink& sink, const std::stop_token& stop = {});

}  // namespace lullwork
