// Counts what is kept and dropped, file by file, and sums it up as a report.
#pragma once

#include <map>

#include "core/corpus/preparing/distinct_reader.h"
#include "core/corpus/preparing/token_store.h"

namespace lullwork::preparing {

// How an estimate scales up one file's counts.
struct FileWeight {
  // For the rest of the file.
  double within = 1;
  // For the files like it that were not read.
  double among = 1;
};

class Tally {
 public:
  Tally(const CorpusSource& source, const std::vector<SourceFile>& files);

  void add(const Piece& piece, const PieceFacts& facts);
  void drop(size_t file, const Dropped& dropped);
  void note(size_t file, const FileNote& note);

  // How many pieces of this file were added, whatever became of them.
  int64_t pieces_of(size_t file) const { return counts_[file].pieces; }

  // Without weights, it is exact.
  CorpusReport report(const std::vector<FileWeight>& weights = {}) const;

 private:
  struct Counts {
    int64_t kept = 0;
    int64_t conversations = 0;
    int64_t shortened = 0;
    int64_t tokens = 0;
    int64_t scored_tokens = 0;
    int64_t pieces = 0;
    int64_t too_long = 0;
    int64_t reasoning_left_out = 0;
    int64_t spelling_special_tokens = 0;
    bool has_test_split = false;
  };

  void look_for_special_tokens(const Record& record, Counts& counts);
  int64_t long_conversation_tokens() const;

  const CorpusSource& source_;
  const std::vector<SourceFile>& files_;
  std::vector<Counts> counts_;
  std::map<std::pair<size_t, std::string>, DropCount> drops_;
  std::map<std::pair<FileNote::Kind, std::string>, FileFinding> findings_;
  std::string spelt_special_token_;
  // How many conversations there are of each length.
  std::map<int64_t, int64_t> lengths_;
  std::vector<SampleSpan> sample_;
  bool sample_is_conversation_ = false;
};

}  // namespace lullwork::preparing
