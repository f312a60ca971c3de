// Streams the records out of an owner's files, whatever their format, which is found by content.
#pragma once

#include <functional>
#include <stop_token>

#include "core/corpus/read_options.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// The part that a file has in a data set that comes with a test or validation split of its own.
enum class DataSplit : uint8_t { none, train, test };

struct SourceFile {
  Path path;
  // A file that the owner named must be readable. One that was only found in a folder is skipped if it is no data.
  bool named = false;
  DataSplit split = DataSplit::none;
  // If this is set, the file is not read but reported as dropped, for this reason.
  const char* skipped = nullptr;
  ReadOptions options = {};
};

// Each file once, leaving out hidden ones. The order is mixed but always the same, so that the start is a fair sample.
std::vector<SourceFile> find_files(const std::vector<Path>& paths, const ReadOptions& options = {});

// A text or a conversation, in UTF-8 with plain line feeds.
struct Record {
  std::string text;
  Conversation messages;
  // Where it begins, from 1: a line, or a row of Parquet.
  int64_t line = 0;
  // A long text file comes in pieces of about 1 MB, cut where the cut changes no token. This is not its last.
  bool continues = false;
  // True if its file keeps it in a test or validation list, beside a list to train on.
  bool in_test_split = false;
};

// Something about a file that its owner should hear of, although nothing was dropped for it.
struct FileNote {
  enum class Kind : uint8_t { ignored_field, encoding };

  Kind kind = Kind::ignored_field;
  std::string name;
  // For an encoding: some of the text as it was read.
  std::string example = {};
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
  // Hears of each ignored field that holds text, once, and of an encoding that is not Unicode.
  std::function<void(const FileNote& note)> note = [](const FileNote&) {};
};

// Gives the same calls in the same order every time. An error names the file, the place and the cause.
// Whatever the sink throws passes through unchanged.
void read_records(const SourceFile& file, const RecordSink& sink, const std::stop_token& stop = {});

}  // namespace lullwork
