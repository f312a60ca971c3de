// Streams the records out of an owner's files. Each file's format is detected from its content.
#pragma once

#include <functional>
#include <stop_token>

#include "core/corpus/read_options.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// Says which split a file belongs to, in a data set that comes with its own test or validation split.
enum class DataSplit : uint8_t { none, train, test };

struct SourceFile {
  Path path;
  // A file that the owner named must be readable. A file that was only found in a folder is skipped if it is not data.
  bool named_by_owner = false;
  DataSplit split = DataSplit::none;
  // If this is set, the file is not read, and is reported as dropped for this reason.
  const char* skip_reason = nullptr;
  ReadOptions options = {};
  // This is the index of the path that led to the file.
  size_t source = 0;
};

// Lists each file once, and leaves out hidden ones. The order is shuffled with a fixed seed, so that the first files
// are a fair sample.
std::vector<SourceFile> find_files(const std::vector<Path>& paths, const ReadOptions& options = {});

// A record is a text or a conversation, in UTF-8 with plain line feeds.
struct Record {
  std::string text;
  Conversation messages;
  // This is the line, or the row of a Parquet file, on which the record begins. It counts from 1.
  int64_t line = 0;
  // True if another chunk of this text follows. A long text file comes in chunks of about 1 MB, which are cut where the
  // cut changes no token.
  bool continues = false;
  // True if the record's file has it in a test or validation list, beside a list to train on.
  bool in_test_split = false;
  // In a preference pair, `messages` ends with the chosen answer, and this is the same conversation with the other one.
  Conversation rejected = {};
  // In a multiple-choice question, `text` is what comes before the answer, and these are the answers to choose from.
  std::vector<std::string> choices = {};
  size_t correct_choice = 0;
};

// Tells the owner something about a file for which nothing was dropped.
struct FileNote {
  enum class Kind : uint8_t { ignored_field, encoding };

  Kind kind = Kind::ignored_field;
  std::string name;
  // For an encoding, this is some of the text as it was decoded.
  std::string example = {};
};

struct Dropped {
  // The reason has the same words for every record of its kind, so that they can be counted.
  std::string reason;
  // The line is zero if the whole file was dropped.
  int64_t line = 0;
  // This quotes or describes what was found there, and may be empty.
  std::string detail;
};

struct RecordSink {
  std::function<void(Record record)> keep;
  std::function<void(const Dropped& dropped)> drop;
  // Receives how many bytes of the file on disk have been read so far.
  std::function<void(int64_t bytes)> progress = [](int64_t) {};
  // Is called once for each ignored field that holds text, and for an encoding that is not Unicode.
  std::function<void(const FileNote& note)> note = [](const FileNote&) {};
};

// Makes the same calls to the sink in the same order every time. An error names the file, the place and the cause.
// Whatever the sink throws passes through unchanged.
void read_records(const SourceFile& file, const RecordSink& sink, const std::stop_token& stop = {});

}  // namespace lullwork
